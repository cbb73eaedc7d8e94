"""One video of a person, to landmarks, to motion."""
