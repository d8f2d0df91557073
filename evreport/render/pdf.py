"""HTML into PDF, with WeasyPrint."""

import io
import threading
from contextlib import nullcontext, redirect_stdout

from evreport.errors import InputError, OutsideError
from evreport.settings.report import ReportSettings

PANGO_REMEDY = (
    "A PDF needs Pango. Linux: `sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` "
    "(or `sudo dnf install pango`); macOS: `brew install pango`; Windows: `pacman -S mingw-w64-x86_64-pango` in MSYS2."
)


def pango_fault() -> str | None:
    """The remedy, where Pango cannot be loaded."""
    try:
        # WeasyPrint prints a banner before it fails. It is hidden only where no other thread could notice.
        with redirect_stdout(io.StringIO()) if threading.active_count() == 1 else nullcontext():
            import weasyprint  # noqa: F401
    except OSError:
        return PANGO_REMEDY
    return None


def render_pdf(html: str, look: ReportSettings, attached_json: bytes | None = None) -> bytes:
    """Only what is in `html` is read: no network, and no file."""
    if remedy := pango_fault():
        raise OutsideError(remedy)
    from weasyprint import HTML, Attachment
    from weasyprint.urls import FatalURLFetchingError, URLFetcher

    options: dict[str, object] = {"pdf_variant": "pdf/a-3u"} if look.pdfa else {}
    if attached_json:
        options["attachments"] = [
            Attachment(file_obj=io.BytesIO(attached_json), name="review.json", relationship="Data")
        ]
    fetcher = URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        # With no base, a relative address would be dropped in silence instead of refused.
        return bytes(HTML(string=html, url_fetcher=fetcher, base_url="refused://file/").write_pdf(**options))
    except FatalURLFetchingError as error:
        raise InputError(
            f"The template or logo links to something outside the page ({error}). Embed it as a data: URL."
        ) from None
