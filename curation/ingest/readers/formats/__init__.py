"""A reader for each annotation format. `registry.py` lists them."""
