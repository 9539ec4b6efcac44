"""The perceiver's recipe. `docs/models.md` gives the commands, in order."""
