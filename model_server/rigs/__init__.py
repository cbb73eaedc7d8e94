"""Roles, mapping and retargeting."""
