"""What all the detectors that we train share: examples, scores, and files."""
