"""Checks the guards in users' CUDA sources against the facts, with no build."""
