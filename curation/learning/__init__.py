"""From a labelled dataset to a model: splits, what to label next, training and its results."""
