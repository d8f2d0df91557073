import pytest

from evreport.parity.compare import compare
from evreport.parity.script import Script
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


@pytest.fixture
def edited(original, tmp_path):
    """A copy of the original with one piece of text replaced."""

    def edit(old, new):
        text = original.read_text()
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
