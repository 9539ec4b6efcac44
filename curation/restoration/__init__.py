"""What restoring a dataset needs: the project's tools and experience, tasks and a report."""
