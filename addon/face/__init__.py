"""Faces in the scene: sound, shape keys and bones in, takes of ordinary F-curves out."""
