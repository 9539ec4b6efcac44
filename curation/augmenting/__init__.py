"""New images from old ones, for `transform` and `augment`."""
