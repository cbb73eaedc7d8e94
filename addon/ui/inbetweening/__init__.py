"""The interface of inbetweening."""

from . import mark_operators, operators, panel, settings

MODULES = (settings, operators, mark_operators, panel)
MENU = ("inbetween", "set_timing", "find_contacts", "set_contact", "mark_pose", "clear_marks")
