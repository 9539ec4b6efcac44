"""Finds images, objects and moments of videos by their vectors."""
