"""Finds and downloads data from hubs, buckets and sites."""
