"""A dataset's figures, and charts of them."""
