"""A humanoid as a MuJoCo body that falls, collides, is hit and uses its muscles."""
