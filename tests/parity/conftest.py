from pathlib import Path

import pytest

import evreport as ev
from evreport.data.load import load_rows
from evreport.parity import certify
from evreport.parity.case import case_of
from evreport.parity.compare import compare
from evreport.parity.script import Script
from evreport.settings import settings_for
from r_compat import RError, Session


@pytest.fixture(scope="session")
def r(unavailable):
    try:
        session = Session()
        for package in ("ROCR", "caret", "e1071", "dplyr"):
            session.call("getNamespaceVersion", package)
    except RError as error:
        unavailable(str(error))
    with session:
        yield session


@pytest.fixture(scope="session")
def original(shared):
    return shared / "legacy" / "classifier-performance.R"


@pytest.fixture(scope="session")
def flawed():
    """Our own script with the original's defects, which a bare clone has too."""
    return Path(__file__).with_name("flawed.R")


@pytest.fixture(params=["flawed", "original"])
def defective(request):
    """Each script with the defects in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def edited(tmp_path):
    """A copy of a script with one piece of text replaced."""

    def edit(script, old, new):
        text = script.read_text()
        assert old in text
        path = tmp_path / "edited.R"
        path.write_text(text.replace(old, new))
        return path

    return edit


@pytest.fixture
def outcomes(r):
    def run(path, cases):
        script = Script(r, path)
        return [compare(case, script.run(case)) for case in cases]

    return run


@pytest.fixture(scope="session")
def case_from():
    def make(source, **options):
        settings = settings_for(source, options)
        return case_of(settings, *load_rows(settings))

    return make


@pytest.fixture
def check_parity(r, monkeypatch):
    """On the warm R, which spares each test the loading of caret."""
    monkeypatch.setattr(certify, "Session", lambda *_: r)
    monkeypatch.setattr(r, "close", lambda: None)
    return ev.check_parity
