"""evreport doctor"""

import argparse
import textwrap
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from r_compat import RError, Session
from r_compat.installation import INSTALL_RPY2, find_home, has_rpy2

Diagnosis = tuple[str, bool, str]
"""A name, whether it passed, and a detail or the remedy."""

R_PACKAGES = ("ROCR", "caret", "e1071", "dplyr")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="review.toml", help="also check this review")
    parser.add_argument("--r-home", type=Path, metavar="DIR", help="the R to check: the folder that `R RHOME` prints")


def run(arguments: argparse.Namespace) -> int:
    from evreport.settings import Settings, load_settings

    parity = (load_settings(arguments.file) if arguments.file else Settings()).parity
    machine = [_show(diagnosis) for diagnosis in _pdf_diagnoses()]
    needs_r = parity.script is not None
    machine += [_show(diagnosis, needs_r) for diagnosis in _r_diagnoses(arguments.r_home or parity.r_home)]
    review = []
    if arguments.file:
        from evreport.delivery.checkup import diagnose_review

        review = [_show(diagnosis) for diagnosis in diagnose_review(arguments.file)]
    failed = (machine + review).count(False)
    print(f"\nChecks failed: {failed}." if failed else "\nNothing that is needed is missing.")
    return int(failed > 0)


def _show(diagnosis: Diagnosis, needed: bool = True) -> bool:
    """Print it at once, since the next may be slow. Gives whether all is well."""
    name, passed, detail = diagnosis
    start = f"{'ok' if passed else 'FAILED' if needed else 'absent':<7} {name:<12} "
    text = detail if passed or needed else f"{detail} Only parity needs it."
    lines = textwrap.wrap(text, 100 - len(start), break_long_words=False, break_on_hyphens=False)
    print(start + f"\n{' ' * len(start)}".join(lines), flush=True)
    return passed or not needed


def _pdf_diagnoses() -> Iterator[Diagnosis]:
    from evreport.render.pdf import pango_fault

    if remedy := pango_fault():
        yield "Pango", False, remedy
        return
    from weasyprint.text.ffi import pango

    number = pango.pango_version()
    yield "Pango", True, f"{number // 10000}.{number // 100 % 100}, with WeasyPrint {version('weasyprint')}"
    yield _fonts()


def _fonts() -> Diagnosis:
    """Ask Fontconfig, as Pango does, since laying out text with no font at all can crash it."""
    from weasyprint.text.ffi import ffi, fontconfig

    config = ffi.gc(fontconfig.FcInitLoadConfigAndFonts(), fontconfig.FcConfigDestroy)
    fonts = fontconfig.FcConfigGetFonts(config, fontconfig.FcSetSystem)
    if fonts != ffi.NULL and fonts.nfont:
        return "Fonts", True, f"{fonts.nfont:,} found"
    return "Fonts", False, "A PDF needs a font. Install one, as with `sudo apt-get install fonts-inter`."


def _r_diagnoses(r_home: Path | None) -> Iterator[Diagnosis]:
    try:
        home = find_home(r_home)
    except RError as error:
        home = None
        yield "R", False, str(error)
    else:
        yield "R", True, f"in {home}"
    if not has_rpy2():
        yield "rpy2", False, INSTALL_RPY2
    elif home is None:
        yield "rpy2", True, version("rpy2")
    else:
        try:
            session = Session(home)
        except RError as error:
            yield "rpy2", False, f"{error} {' '.join(error.output.splitlines()[-1:])}"
            return
        with session:
            yield "rpy2", True, f"{version('rpy2')}, running R {session.version}"
            yield from (_r_package(session, name) for name in R_PACKAGES)


def _r_package(session: Session, name: str) -> Diagnosis:
    """It is loaded, since one built for another R is installed and yet of no use."""
    try:
        return name, True, session.call("getNamespaceVersion", name).value["version"]
    except RError as error:
        remedy = f'In R: install.packages("{name}"); or `sudo apt-get install r-cran-{name.lower()}`.'
        return name, False, f"R says: {str(error).rstrip('.')}. {remedy}"
