"""Runs plans step by step, asks for approval, and keeps what was said."""
