"""Kernels' names as people write them."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

# What -rdc puts before the symbol of a static kernel.
_UNIT_PREFIX = re.compile(r"^__nv_static_\d+_\w+?_(?=_Z)")


def readable(symbols: Iterable[str], note: Callable[[str], None]) -> dict[str, str]:
    """Demangles each symbol, keeping namespaces and template arguments but not parameters."""
    listed = list(symbols)
    names = [_UNIT_PREFIX.sub("", each) for each in listed]
    if any(each.startswith("_Z") for each in names):
        if program := shutil.which("c++filt"):
            # The default limit on recursion gives up on CUTLASS's kernels.
            command = [program, "--no-params", "--no-recurse-limit"]
            answer = subprocess.run(command, input="\n".join(names), capture_output=True, text=True)
            names = names if answer.returncode else answer.stdout.splitlines()
        else:
            note("kernels' names stay mangled without c++filt; install binutils")
    return dict(zip(listed, names, strict=True))


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a glob matches a kernel's name. `gemm` also matches `acme::gemm<64>`."""
    qualified = name.partition("<")[0]
    spellings = {name, qualified, qualified.rpartition("::")[2]}
    return any(fnmatchcase(each, glob) for glob in globs for each in spellings)
