"""Numbers about a view. The database does the counting."""
