"""Reads YAML documents into checked values that know their place, and merges them."""
