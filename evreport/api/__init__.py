"""The public functions, and result classes that add printing, `.plot()` and `.save()` to the frozen results."""
