"""What happens to a dataset: steps, the runner, versions, projects and import."""
