"""Versions of the CUDA toolkit, and ranges of them."""

import re
from typing import NamedTuple

from ..errors import ArchgenError, Place, quoted

VERSION_PATTERN = r"([1-9][0-9]?)(?:\.([0-9]{1,2})(?:\.[0-9]{1,9})?)?"


class Version(NamedTuple):
    major: int
    minor: int

    @classmethod
    def parse(cls, text: str, place: Place | None = None) -> "Version":
        found = re.fullmatch(VERSION_PATTERN, text.strip())
        if found is None:
            raise ArchgenError(f"{quoted(text)} is not a CUDA version; write it as X.Y", place)
        return cls(int(found[1]), int(found[2] or 0))

    @property
    def encoded(self) -> int:
        """The version as the macro `CUDA_VERSION` holds it."""
        return self.major * 1000 + self.minor * 10

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Toolkits(NamedTuple):
    """A range of toolkit versions. Both ends are included, and a missing end is open."""

    since: Version | None = None
    until: Version | None = None

    def includes(self, version: Version) -> bool:
        return (self.since or version) <= version <= (self.until or version)

    def __str__(self) -> str:
        if self.since and self.until:
            return f"CUDA {self.since} to {self.until}"
        if self.since:
            return f"CUDA {self.since} and later"
        return f"CUDA {self.until} and earlier" if self.until else "any CUDA"
