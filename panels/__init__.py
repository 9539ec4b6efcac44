"""App panels. `web/` draws them, and the modules here answer their calls."""
