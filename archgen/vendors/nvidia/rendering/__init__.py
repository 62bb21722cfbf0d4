"""NVIDIA's facts as C++ and CMake, for the built-in templates."""
