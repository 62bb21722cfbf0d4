"""The vendors that archgen knows."""

from .amd.vendor import Amd
from .compiler import Compiler
from .interface import Vendor
from .nvidia.vendor import Nvidia

# A name that no vendor claims is taken for the first's, which then explains what is wrong.
VENDORS: list[type[Vendor]] = [Nvidia, Amd]


def sections() -> list[str]:
    """The keys under which vendors are described in YAML. Options and settings use them too."""
    return [vendor.section for vendor in VENDORS if vendor.section]


def compilers() -> list[type[Compiler]]:
    return [vendor.compiler for vendor in VENDORS if vendor.compiler]


def formats() -> list[str]:
    """The formats of `archgen flags`, of all vendors."""
    return list(dict.fromkeys(name for vendor in VENDORS for name in vendor.formats))
