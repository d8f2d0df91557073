"""Compares evreport with what R gives, and explains each difference."""
