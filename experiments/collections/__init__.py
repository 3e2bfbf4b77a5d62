"""A few examples of one kind or of several, in pools of images and cells."""
