import pytest

from r_compat import RError, Session


@pytest.fixture(scope="session")
def r(unavailable):
    try:
        session = Session()
    except RError as error:
        unavailable(str(error))
    with session:
        yield session


@pytest.fixture
def script(tmp_path):
    def write(text):
        path = tmp_path / "a script.R"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def evaluate(r, script):
    """The value of an R expression, given `x`."""

    def run(expression, x=None):
        r.source(script(f"f <- function(x) {expression}"))
        return r.call("f", x).value

    return run
