"""Restores degraded images with the agent, and keeps the project's tools and experience."""
