"""The interface of lip sync, emotions and face poses."""

from . import operators, panel, pose_operators, settings

MODULES = (settings, operators, pose_operators, panel)
MENU = (
    "lip_sync",
    "express",
    "clear_face",
    "keep_face",
    "set_emotion",
    "tag_emotion",
    "set_face_pose",
    "clear_face_pose",
)
