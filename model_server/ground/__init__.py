"""Fitting a motion to stairs, slopes and other ground."""
