"""Skeletons, motion, and the maths that every tool shares."""
