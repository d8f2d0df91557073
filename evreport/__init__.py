"""Model reviews that a committee can act on."""
