"""Loads the built-in facts and the overlays into one database."""
