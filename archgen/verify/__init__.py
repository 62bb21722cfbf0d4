"""Holds the database against ptxas, and measures new architectures with it."""
