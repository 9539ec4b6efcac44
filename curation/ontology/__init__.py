"""A project's classes, and the names and ids that datasets give them."""
