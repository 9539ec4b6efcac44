"""How well a picture fits a text, on a scale that is the same for every picture and text."""
