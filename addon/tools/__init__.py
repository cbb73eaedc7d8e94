"""One module for each tool that can be a pass: from a `Shot` in the scene, through the model layer, to channels."""
