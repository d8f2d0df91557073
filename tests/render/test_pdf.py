import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from evreport.render.pdf import render_pdf
from evreport.settings.report import ReportSettings


def test_pdfs_made_in_two_threads_leave_the_host_as_it_was():
    def host():
        return sys.stdout, sys.stderr, gc.isenabled(), gc.get_threshold()

    def make(text):
        together.wait()
        # The host is looked at on every call, since a change that is undone still reaches other threads.
        sys.setprofile(lambda *_: seen.add(host()))
        try:
            return render_pdf(f"<p>{text}</p>", ReportSettings())
        finally:
            sys.setprofile(None)

    render_pdf("<p>Imports are slow under a profiler.</p>", ReportSettings())
    before, seen, together = host(), set(), Barrier(2)
    with ThreadPoolExecutor(2) as threads:
        pdfs = list(threads.map(make, ["one", "two"]))
    assert [pdf[:5] for pdf in pdfs] == [b"%PDF-"] * 2
    assert seen | {host()} == {before}
