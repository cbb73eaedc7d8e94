"""A whole pose from a few targets."""
