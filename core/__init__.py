"""Settings, errors, files and model weights: what every other layer stands on."""
