"""Readers. Each turns one kind of source into batches of Arrow columns; none checks a value."""
