"""The selection as a value: which images or boxes a step works on."""
