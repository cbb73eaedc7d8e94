"""The AutoPose tool without its window: dragging, picking and the shapes to draw."""
