"""Checks the database against a vendor's compiler, and measures new architectures with it."""
