"""Batches from any reader into checked rows. Every rule on a cell or a row is here."""
