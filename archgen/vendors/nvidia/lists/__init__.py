"""Turns architecture lists into images and flags. `templates/_cmake` does the same in CMake."""
