"""Packages for outside labellers. `ingest` takes their answers back."""
