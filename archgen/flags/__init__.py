"""Architecture lists to compiler flags. `templates/archgen.cmake.j2` is the CMake twin."""
