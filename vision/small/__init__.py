"""A light one-stage detector, which a CPU trains in minutes and runs at 8 bits."""
