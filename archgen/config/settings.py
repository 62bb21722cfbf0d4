"""Reads `archgen.toml`, or `[tool.archgen]` in `pyproject.toml`."""

import glob
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..cpp import KEYWORDS
from ..errors import ArchgenError, Place, quoted, syntax_fix, unknown
from ..files import Input, read_input
from ..vendors.registry import sections
from .guesses import GUESSES
from .toml_lines import KeyPath, line_of

FORMAT = 1
UNKNOWN_ARCH = ("warn", "error", "ignore")

_IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]{0,59}"
_MAX_KEY_PARTS = 100
_KEY_PART = r"""(?:[\w-]++|"[^"\n]{0,200}+"|'[^'\n]{0,200}+')"""
_LONG_DOTTED_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{_MAX_KEY_PARTS}}}")


class Settings(NamedTuple):
    """What decides an output's text. None takes the preset's default."""

    preset: str | None = None
    prefix: str | None = None
    namespace: str | None = None
    unknown_arch: str | None = None
    files: tuple[str, ...] | None = None
    left_out: frozenset[str] = frozenset()  # the vendors that are set to false, by section


class Output(NamedTuple):
    directory: Path
    settings: Settings
    # Where a setting was written; finding that is slow, so it waits for an error.
    place_of: Callable[[str], Place | None] = lambda setting: None


class Listed(NamedTuple):
    """A list of targets, and where it was written."""

    text: str
    place: Callable[[], Place]


class AuditSettings(NamedTuple):
    targets: Listed | None = None
    include: tuple[Path, ...] = ()
    files: tuple[tuple[str, Listed], ...] = ()  # by glob; the last that matches counts
    guesses: Mapping[str, tuple[str, ...]] = {}


class Config(NamedTuple):
    path: Path | None = None
    data: tuple[Path, ...] = ()
    templates: tuple[Path, ...] = ()
    outputs: tuple[Output, ...] = ()
    audit: AuditSettings = AuditSettings()
    notes: tuple[str, ...] = ()


def check_settings(output: Output) -> Output:
    settings = output.settings

    def fail(setting: str, problem: str) -> ArchgenError:
        return ArchgenError(problem, output.place_of(setting))

    if settings.prefix is not None and not re.fullmatch(_IDENTIFIER, settings.prefix):
        raise fail(
            "prefix", f"{quoted(settings.prefix)} is not a prefix; use letters, digits and _"
        )
    if settings.namespace is not None and not all(
        re.fullmatch(_IDENTIFIER, part) and part not in KEYWORDS
        for part in settings.namespace.split("::")
    ):
        raise fail(
            "namespace",
            f"{quoted(settings.namespace)} is not a C++ namespace; "
            f"join names that are not keywords by ::",
        )
    if settings.unknown_arch is not None and settings.unknown_arch not in UNKNOWN_ARCH:
        raise fail("unknown_arch", unknown("choice", settings.unknown_arch, UNKNOWN_ARCH))
    if settings.files == ():
        raise fail("files", "the list is empty; name a file, or leave it out to get them all")
    return output


def load_config(named: Path | None = None) -> Config:
    """The named configuration, else the nearest at or above the working directory, else none."""
    if named:
        config = _read(named)
        if config is None:
            raise ArchgenError("it has no [tool.archgen] table; add one", Place(str(named)))
        return config
    here = Path.cwd()
    for directory in (here, *here.parents):
        for path in (directory / "archgen.toml", directory / "pyproject.toml"):
            if path.is_file() and (config := _read(path)):
                return config
    return Config()


def _read(path: Path) -> Config | None:
    source = read_input(path)
    is_shared = path.name == "pyproject.toml"
    # Without its zero bytes, UTF-16 shows the word too, and then gets its error.
    if is_shared and b"archgen" not in source.data.replace(b"\0", b""):
        return None  # someone else's file; its faults are not ours to report
    document = _parse(source)
    root = _Table(source, path.parent, document, ())
    tools = document.get("tool")
    if isinstance(tools, dict) and "archgen" in tools:
        root = _Table(source, path.parent, tools["archgen"], ("tool", "archgen"))
    elif is_shared:
        return None

    root.allow(("format", "data", "templates", "output", "audit"))
    if root.values.get("format", FORMAT) != FORMAT:
        raise root.error("format", f"this archgen reads format = {FORMAT}; upgrade it")
    templates = root.directories("templates")
    data, notes = _overlays(root)
    outputs = tuple(map(_output, root.tables("output")))
    return Config(path, data, templates, outputs, _audit(root.table("audit")), notes)


def _overlays(root: "_Table") -> tuple[tuple[Path, ...], tuple[str, ...]]:
    """The files under `data`, and a note on each glob that matches none."""
    names = root.strings("data") or ()
    listed = set(map(root.path, names))
    paths: list[Path] = []
    notes = []
    for name in names:
        if root.path(name).is_file():
            paths.append(root.path(name))
        elif re.search(r"[*?[]", name):
            # Path.glob would take hidden files, such as an editor's, and no absolute pattern.
            found = glob.glob(name.replace("\\", "/"), root_dir=root.base, recursive=True)  # noqa: PTH207
            matches = sorted(filter(Path.is_file, (root.base / each for each in found)))
            if not matches:
                notes.append(f"{root.place('data')}: note: {quoted(name)} matches no file")
            paths += [each for each in matches if each not in listed]
            listed.update(matches)
        else:
            raise root.error("data", f"no file {quoted(name)}; paths are relative to this file")
    return tuple(paths), tuple(notes)


def _audit(table: "_Table") -> AuditSettings:
    table.allow(("targets", "include", "files", "guesses"))
    files = []
    for entry in table.tables("files"):
        entry.allow(("glob", "targets"))
        pattern, targets = entry.string("glob"), _listed(entry)
        if not pattern or targets is None:
            raise entry.error("glob", 'it needs glob = "csrc/*.cu" and targets = "9.0a"')
        files.append((pattern.replace("\\", "/").removeprefix("./").rstrip("/"), targets))
    guesses = _guesses(table.table("guesses"))
    return AuditSettings(_listed(table), table.directories("include"), tuple(files), guesses)


def _guesses(table: "_Table") -> dict[str, tuple[str, ...]]:
    table.allow(tuple(GUESSES))
    guesses = {kind: table.strings(kind) or () for kind in table.values}
    for kind, patterns in guesses.items():
        for pattern in (
            each for each in patterns if not re.fullmatch(r"[\w *#|]+", each, re.ASCII)
        ):
            problem = (
                f"{quoted(pattern)} is not a name; write one without :: or (), such as my_check"
            )
            raise table.error(kind, problem)
    return guesses


def _listed(table: "_Table") -> Listed | None:
    if isinstance(table.values.get("targets"), int | float):
        raise table.error("targets", 'write the list in quotes, such as "9.0"')
    items = table.strings("targets")
    return None if items is None else Listed(";".join(items), lambda: table.place("targets"))


def _parse(source: Input) -> dict[str, Any]:
    text = source.text()
    # tomllib's time grows with the square of a dotted key's length.
    if long_key := _LONG_DOTTED_KEY.search(text):
        place = Place(source.name, text.count("\n", 0, long_key.start()) + 1)
        raise ArchgenError(f"a key has more than {_MAX_KEY_PARTS} parts; shorten it", place)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem, _, where = str(error).rpartition(" (at ")
        position = [int(number) for number in re.findall(r"\d+", where)]
        line, column = position or (len(text.splitlines()), 0)
        written = text.split("\n")[line - 1].removesuffix("\r")
        fix = syntax_fix(written, "write paths with /" if "\\" in written else "correct this line")
        place = Place(source.name, line, column)
        raise ArchgenError(f"not valid TOML: {problem}; {fix}", place) from None
    except (RecursionError, ValueError):
        place = Place(source.name, 1)
        raise ArchgenError("a value is too long or too deeply nested; simplify it", place) from None


def _output(table: "_Table") -> Output:
    table.allow(("dir", "preset", "prefix", "namespace", "unknown_arch", "files", *sections()))
    directory = table.string("dir")
    if not directory:
        raise table.error("dir", 'an output needs dir = "the/directory/to/write"')
    settings = Settings(
        table.string("preset"),
        table.string("prefix"),
        table.string("namespace"),
        table.string("unknown_arch"),
        table.strings("files"),
        frozenset(each for each in sections() if not table.switch(each, default=True)),
    )
    return check_settings(Output(table.path(directory), settings, table.place))


class _Table:
    def __init__(self, source: Input, base: Path, values: Any, keys: KeyPath) -> None:
        self.source, self.base, self.keys = source, base, keys
        if not isinstance(values, dict):
            place = Place(source.name, line_of(source.text(), keys))
            raise ArchgenError("expected a table of keys", place)
        self.values: dict[str, Any] = values

    def place(self, key: str) -> Place:
        line = line_of(self.source.text(), (*self.keys, key))
        return Place(self.source.name, line, path=key if key.isprintable() else "")

    def error(self, key: str, problem: str) -> ArchgenError:
        return ArchgenError(problem, self.place(key))

    def allow(self, keys: Sequence[str]) -> None:
        for key in self.values:
            if key in ("data", "templates") and key not in keys:
                raise self.error(key, "move this line above the first [[output]]")
            if key not in keys:
                raise self.error(key, unknown("key", key, keys))

    def string(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or (isinstance(value, str) and value.isprintable()):
            return value
        raise self.error(key, "expected one line of text in quotes; write paths with /")

    def switch(self, key: str, *, default: bool) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, "expected true or false, without quotes")
        return value

    def strings(self, key: str) -> tuple[str, ...] | None:
        if key not in self.values:
            return None
        value = self.values[key]
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item and item.isprintable() for item in items):
            raise self.error(key, 'expected a list of names, such as ["a", "b/c"]')
        return tuple(items)

    def path(self, written: str) -> Path:
        # A configuration must mean the same on every system.
        return self.base / written.replace("\\", "/")

    def directories(self, key: str) -> tuple[Path, ...]:
        names = self.strings(key) or ()
        for name in names:
            if not self.path(name).is_dir():
                problem = f"no directory {quoted(name)}; paths are relative to this file"
                raise self.error(key, problem)
        return tuple(map(self.path, names))

    def table(self, key: str) -> "_Table":
        return _Table(self.source, self.base, self.values.get(key, {}), (*self.keys, key))

    def tables(self, key: str) -> list["_Table"]:
        tables = self.values.get(key, [])
        if not isinstance(tables, list):
            raise self.error(key, f"write [[{key}]], with double brackets")
        return [
            _Table(self.source, self.base, values, (*self.keys, key, index))
            for index, values in enumerate(tables)
        ]
