"""Scheduled runs: periods, archive, ledger and mail."""
