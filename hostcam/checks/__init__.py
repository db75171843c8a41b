"""Checks of a board against something known to be right."""
