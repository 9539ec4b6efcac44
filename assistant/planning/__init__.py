"""Turns a request in plain words into a plan that has been checked."""
