"""The default detector, adapted to a user's classes on features that are computed once."""
