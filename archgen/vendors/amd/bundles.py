"""Reads clang's offload bundles, each of which holds one source file's code for several targets.

The format is in clang's documentation, under "Clang Offload Bundler".
"""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, cast

import zstandard

from ..binary_formats import BUNDLE, COMPRESSED_BUNDLE

MAX_BUNDLE_BYTES = 16 << 30  # once unpacked
MAX_ENTRY_BYTES = 1 << 30  # an entry is held in memory

_NUMBER = struct.Struct("<Q")
_ENTRY = struct.Struct("<QQQ")  # offset, size, and the length of its name
_COMPRESSION = struct.Struct("<4xHH")  # the header's version, and the method
_SIZES = {2: struct.Struct("<II8x"), 3: struct.Struct("<QQ8x")}  # packed and unpacked, by version
_ZLIB, _ZSTD = 0, 1
_CHUNK = 1 << 20


class Unreadable(Exception):
    """The code is not damaged, but archgen does not read it. The message gives cause and fix."""


class Bundles:
    """The bundles in a stretch of a file. Damage raises ValueError, or a library's own error."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self.file, self.offset, self.end = file, start, start + size
        if self.end > file.seek(0, io.SEEK_END):
            raise ValueError("past the end")

    def __iter__(self) -> Iterator[Iterator[tuple[str, bytes]]]:
        """Yields each bundle's entries with their names. Read them all before the next bundle's."""
        while self._skip_padding():
            is_compressed = self.file.read(len(COMPRESSED_BUNDLE)) == COMPRESSED_BUNDLE
            self.file.seek(self.offset)
            yield self._compressed() if is_compressed else self._plain()

    def _skip_padding(self) -> bool:
        """Moves to the next bundle, and says whether there is one."""
        while self.offset < self.end:
            self.file.seek(self.offset)
            chunk = self.file.read(min(self.end - self.offset, 4096))
            rest = chunk.lstrip(b"\0")
            self.offset += len(chunk) - len(rest)
            if rest:
                self.file.seek(self.offset)
                return True
        return False

    def _plain(self) -> Iterator[tuple[str, bytes]]:
        stream = _Stream(self.file, self.end - self.offset)
        yield from _entries(stream)
        self.offset += stream.position

    def _compressed(self) -> Iterator[tuple[str, bytes]]:
        header = _Stream(self.file, self.end - self.offset)
        version, method = header.unpack(_COMPRESSION)
        if version not in _SIZES or method not in (_ZLIB, _ZSTD):
            raise Unreadable(
                f"its AMD code is compressed in a way that archgen does not know (version "
                f"{version}, method {method}); build it with --no-offload-compress"
            )
        packed, unpacked = header.unpack(_SIZES[version])
        data = header.read(packed - header.position)
        self.offset += packed
        _require_at_most(unpacked, MAX_BUNDLE_BYTES if method == _ZSTD else MAX_ENTRY_BYTES)
        source: BinaryIO
        if method == _ZSTD:
            source = cast(BinaryIO, zstandard.ZstdDecompressor().stream_reader(data))
        else:
            source = io.BytesIO(zlib.decompressobj().decompress(data, unpacked + 1))
        stream = _Stream(source, unpacked)
        yield from _entries(stream)
        stream.skip_to(unpacked)
        if source.read(1):
            raise ValueError("it unpacks to more than it says")


class _Stream:
    """Reads forwards only, so that a bundle is never unpacked as a whole."""

    def __init__(self, source: BinaryIO, size: int) -> None:
        self.source, self.size, self.position = source, size, 0

    def read(self, count: int) -> bytes:
        self.require(self.position + count)
        data = self.source.read(count)
        if len(data) < count:
            raise ValueError("past the end")
        self.position += count
        return data

    def require(self, end: int) -> None:
        if not self.position <= end <= self.size:
            raise ValueError("past the end")

    def unpack(self, layout: struct.Struct) -> tuple[int, ...]:
        return layout.unpack(self.read(layout.size))

    def skip_to(self, position: int) -> None:
        self.require(position)
        while self.position < position:
            self.read(min(position - self.position, _CHUNK))


def _entries(stream: _Stream) -> Iterator[tuple[str, bytes]]:
    if stream.read(len(BUNDLE)) != BUNDLE:
        raise ValueError("not a bundle")
    (count,) = stream.unpack(_NUMBER)
    table = []
    for _ in range(count):
        offset, size, length = stream.unpack(_ENTRY)
        if not 0 < length < _CHUNK:
            raise ValueError("an entry has no name")
        table.append((offset, size, stream.read(length).decode()))
    for offset, size, name in sorted(table):
        if size:  # the host's is empty
            stream.require(offset + size)
            _require_at_most(size, MAX_ENTRY_BYTES)
            stream.skip_to(offset)
            yield name, stream.read(size)


def _require_at_most(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(
            f"a piece of its AMD code unpacks to more than {limit >> 30} GiB, which is the limit; "
            f"if the file is not damaged, build it in smaller parts"
        )
