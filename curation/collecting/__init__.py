"""Finds, fetches and sifts data from outside."""
