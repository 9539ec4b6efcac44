"""App forms for the steps."""
