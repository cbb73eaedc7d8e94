"""What Poise draws over a shot: trails, onion skins, the physics ghost, balance and the timeline strip."""
