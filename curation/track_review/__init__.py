"""One verdict for each track, and corrections that carry along it."""
