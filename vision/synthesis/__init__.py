"""Makes degraded copies of photos, for the demo, training and exploration."""
