"""The restoration agent: one image in, a better image and a trace out."""
