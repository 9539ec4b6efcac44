"""Creates, backs up, restores and cleans up projects."""
