"""One module for each step. `curation/catalogue.py` lists them."""
