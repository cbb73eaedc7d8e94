"""Quadrupeds and other creatures."""
