"""From plain requests to plans, and from plans to results."""
