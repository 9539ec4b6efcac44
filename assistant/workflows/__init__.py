"""Plans as YAML files, which run again with no planner."""
