"""A humanoid or a creature as a MuJoCo body that falls, collides, is hit and uses its muscles."""
