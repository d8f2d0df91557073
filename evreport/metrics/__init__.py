"""Arrays in, frozen results out. No files, no formatting."""
