"""Changes an image, and carries its labels along."""
