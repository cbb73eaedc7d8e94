"""Weight for keyed motion."""
