"""The demo, and a renderer for any character. Unlike the rest of `tooling`, it runs where bpy and Pillow are."""
