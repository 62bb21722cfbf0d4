"""Renders the templates, and writes or checks the files.

A header's template reads from top to bottom as that header. Where a preset needs the same code,
the header marks it as a block whose name starts with `_`, and the preset calls `_borrow`.
archgen.cmake is put together from the plain CMake in templates/_cmake, and the tunings' headers
from templates/_tunings. There, measuring.h.j2 is used only while `tune` runs; tune/program.py sets
its environment variables and reads its log.

An output with `amd = false` must not pay for AMD. The tunings' templates take what differs from
_tunings/names.j2, and the CMake files mark it with `# WITH AMD`, `# WITHOUT` and `# END`.

In generated C++, make every function `static` unless it is the same in every rendering. An unnamed
namespace is not enough: nvcc gives its members external names, made from the source file's path.
"""
