"""Files, frames and databases in; checked columns and tallies out."""
