"""Recipes for the bundled weights. They are not part of the installed package."""
