"""All of Poise that touches Blender."""
