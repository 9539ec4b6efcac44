"""Writes datasets out in the formats that trainers take."""
