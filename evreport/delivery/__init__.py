"""Scheduled runs: periods, archive, ledger and mail. A run with nothing to do imports nothing heavy."""

from evreport.delivery.one_off import send_review
from evreport.delivery.runner import RunResult, run_review

__all__ = ["RunResult", "run_review", "send_review"]
