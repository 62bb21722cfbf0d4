"""Renders the templates, and writes or checks the files."""
