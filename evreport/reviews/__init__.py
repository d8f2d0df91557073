"""Settings and data in; one frozen review, with its findings and verdict, out."""
