"""Writing files so that none is ever seen half-written."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from evreport.errors import OutsideError

DRAFT_PATTERN = f".{'[0-9a-f]' * 16}.part"
"""Matches every name that `draft_in` gives, so that what a killed process left can be swept up."""


def draft_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.part"


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """Write every file in full beside its target, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = draft_in(target.parent)
            with draft.open("xb") as file:
                drafts[path] = draft
                if target.exists():
                    # A report that its owner made private stays private.
                    draft.chmod(target.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise OutsideError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that can be written and has room."
        ) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
