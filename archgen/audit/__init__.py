"""Checks the guards in users' CUDA and HIP sources against the facts, with no build."""
