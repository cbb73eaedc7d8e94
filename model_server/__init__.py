"""The model layer: arrays in, arrays out. It never imports bpy."""
