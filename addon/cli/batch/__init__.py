"""`poise batch`. Blender processes write partial files, and the batch's own process alone publishes them."""
