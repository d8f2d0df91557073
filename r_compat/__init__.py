"""Runs R in a child process and returns plain Python values."""
