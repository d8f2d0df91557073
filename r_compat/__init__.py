"""Runs R through rpy2 in a child process and returns plain Python values."""

from pathlib import Path

from r_compat.installation import RError
from r_compat.session import Reply, Session
from r_compat.values import NA_REAL, is_na

REFERENCE = Path(__file__).with_name("reference.R")
"""A short R script on ROCR and caret, for parity where the user names none."""

__all__ = ["NA_REAL", "REFERENCE", "RError", "Reply", "Session", "is_na"]
