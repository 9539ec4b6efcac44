"""How any step runs: its declaration, its edit of the dataset, the runner, jobs and reports."""
