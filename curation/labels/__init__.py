"""What makes labels trustworthy: one set of classes, a check of each box, and a review."""
