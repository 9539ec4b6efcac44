"""App panels. `web/` holds their JavaScript, and its bundle."""
