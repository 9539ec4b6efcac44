"""The perceiver's recipe. `docs/perceiver.md` gives the commands, in order."""
