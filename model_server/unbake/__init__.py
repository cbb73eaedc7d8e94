"""Dense motion into a few key poses."""
