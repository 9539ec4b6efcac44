"""What is kept: samples, versions, projects, vectors and records, and all that touches MongoDB."""
