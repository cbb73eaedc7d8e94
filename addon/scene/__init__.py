"""Armatures to skeletons, actions to motion, and back."""
