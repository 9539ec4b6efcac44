"""The recipes of the two restoration networks. `docs/models.md` gives the commands."""
