"""The login, and the guard in front of FiftyOne's server."""
