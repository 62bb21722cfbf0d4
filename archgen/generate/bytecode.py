"""Keeps compiled templates between runs. It holds no rendering, so it cannot change an answer."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket, BytecodeCache

from ..errors import ArchgenError
from ..files import write_files


class SealedBytecodeCache(BytecodeCache):
    """A cache that ignores a damaged entry and a failure to write, which Jinja's own does not."""

    def __init__(self, directory: Path, options: object) -> None:
        self.directory = directory
        # Jinja checks an entry against the template's text, but not against what compiled it.
        self.compiler = repr((jinja2.__version__, options)).encode()

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            seal, _, entry = (self.directory / bucket.key).read_bytes().partition(b"\n")
            if seal == self._seal(entry):
                bucket.bytecode_from_string(entry)

    def dump_bytecode(self, bucket: Bucket) -> None:
        entry = bucket.bytecode_to_string()
        with suppress(OSError, ArchgenError):
            write_files({self.directory / bucket.key: self._seal(entry) + b"\n" + entry})

    def _seal(self, entry: bytes) -> bytes:
        return hashlib.sha256(self.compiler + entry).hexdigest().encode()


def bytecode_cache(options: object) -> BytecodeCache | None:
    """The cache for an environment with these options; None if it is turned off."""
    directory = os.environ.get("ARCHGEN_CACHE_DIR")
    if directory is None:
        with suppress(RuntimeError):  # a user with no home
            directory = str(Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "archgen"))
    return SealedBytecodeCache(Path(directory), options) if directory else None
