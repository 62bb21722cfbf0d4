"""Architecture lists to images and flags. `templates/_cmake` does the same in CMake."""
