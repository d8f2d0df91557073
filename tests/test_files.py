import pytest

from evreport import OutsideError
from evreport.files import write_atomically


def test_nothing_changes_unless_every_file_can_be_written(tmp_path):
    kept = tmp_path / "kept"
    kept.write_bytes(b"old")
    with pytest.raises(OutsideError, match="Cannot write"):
        write_atomically({kept: b"new", kept / "inside a file": b"new"})
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("kept", b"old")]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    private = tmp_path / "private"
    private.touch(0o600)
    write_atomically({private: b"new"})
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"new", 0o600)
