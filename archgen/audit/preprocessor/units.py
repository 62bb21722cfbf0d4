"""Reads a translation unit: a file, and all that it includes.

A tree's units include the same headers again and again. So each reading of a header records the
macros that it depended on, and is replayed wherever they have the same meanings.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .expression import tokenize
from .includes import Library, header_named, searched_directory
from .macros import Macro, Meaning, Meanings
from .predefined import MARKS_ARCH_H, Predefined
from .reach import follow
from .source import Directive, Source
from .targets import Mask
from .view import Reach, View

MAX_DEPTH = 100
MAX_SELF_INCLUSIONS = 2
MAX_READINGS = 50_000  # of headers, in one unit

_LIMITS = f"{MAX_SELF_INCLUSIONS} times in itself, {MAX_DEPTH} deep or {MAX_READINGS:,} in all"
_OF_THE_TOOLKIT = re.compile(r"cuda(_\w+)?\.h")
_OF_HIP = re.compile(
    r"(?:hip|hip(?:blas|blaslt|cub|rand|sparse)|roc(?:blas|prim|wmma)|ck|ck_tile)/"
)
_AMD_BUILTIN = "__builtin_amdgcn_"
_KEPT_READINGS = 4  # of one header
# Kept beside the macros, from the first #include of that kind that is not found.
_MISSED_A_HEADER = "missed a header"
_MISSED_A_GENERATED_HEADER = "missed a generated header"


@dataclass
class Reading:
    """The result of preprocessing one file and all that it includes."""

    depends_on: dict[str, object] = field(default_factory=dict)
    changes: dict[str, object] = field(default_factory=dict)
    views: dict[View, None] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)  # headers in quotes that were not found
    directories: dict[str, None] = field(default_factory=dict)  # a compiler would need these
    stopped: Mask = 0  # the targets that meet an #error
    needs_hip: bool = False  # it uses HIP with no guard

    def add(self, inner: "Reading") -> None:
        new = inner.depends_on.keys() - self.depends_on.keys() - self.changes.keys()
        self.depends_on.update(zip(new, map(inner.depends_on.get, new), strict=True))
        self.changes |= inner.changes
        self.views |= inner.views
        self.missing |= inner.missing
        self.directories |= inner.directories
        self.stopped |= inner.stopped
        self.needs_hip |= inner.needs_hip


class Preprocessor:
    """Preprocesses units that share a toolkit and their include directories."""

    def __init__(
        self,
        library: Library,
        predefined: Predefined,
        directories: tuple[Path, ...],
        generated: Collection[str] = (),
    ) -> None:
        """`generated` are the names of archgen's headers, which may not be rendered yet."""
        self.library, self.predefined, self.directories = library, predefined, directories
        self.generated = generated
        self._readings: dict[Source, dict[Reach, list[Reading]]] = {}
        self._views: dict[Source, dict[object, View]] = {}
        self._interned: dict[Meanings, Meanings] = {}
        # Each macro's meanings; and under a path, the Reach with which it was included.
        self._state: dict[str, object] = {}
        self._open: list[Reading] = []
        self._files: list[Source] = []
        self._count = 0

    def unit(
        self,
        source: Source,
        options: Mapping[str, Meaning],
        forced: Iterable[str] = (),
        folder: Path = Path(),
    ) -> Reading:
        """Preprocesses a unit.

        `options` are its command's -D and -U, `forced` its -include, and `folder` where it runs.
        """
        passes = self.predefined.targets.passes
        self._state = {name: ((meaning, passes),) for name, meaning in options.items()}
        self._open, self._count = [Reading()], 0
        for name in forced:
            if header := self._find(folder, (name, True)):
                self._enter(header, Reach(passes, passes))
        self._enter(source, Reach(passes, passes))
        return self._open.pop()

    def forget(self, source: Source) -> None:
        self._readings.pop(source, None)
        self._views.pop(source, None)

    def lookup(self, name: str) -> Meanings:
        meanings: Meanings | None = self._get(name)
        return meanings or self.predefined(name)

    def define(self, name: str, meanings: Meanings) -> None:
        self._set(name, self._interned.setdefault(meanings, meanings))

    def stop(self, passes: Mask) -> None:
        """Records an #error, unless every target meets it: then it is not about the target."""
        everything = self.predefined.targets.everything
        if passes & everything != everything:
            self._open[-1].stopped |= passes & everything

    def lacking_arch_h(self, names: Iterable[str]) -> list[str]:
        """Of the names that a condition reads, those that are 0 because arch.h was not included.

        There are none if it calls one of that header's macros, as it then does not compile.
        """
        lacking = {}
        for name in names:
            if ours := self.predefined.generated(name):
                signs = (name, f"{ours.prefix}{MARKS_ARCH_H}", _MISSED_A_GENERATED_HEADER)
                if not any(map(self._get, signs)):
                    lacking[name] = ours
        if any(each.has_parameters for each in lacking.values()):
            return []
        return [name for name, each in lacking.items() if each.is_public]

    def has_missed_a_header(self) -> bool:
        return bool(self._get(_MISSED_A_HEADER))

    def include(self, source: Source, directive: Directive, reach: Reach) -> None:
        named = header_named(source, directive, self._body_of(directive.rest.strip()))
        if named and _OF_HIP.match(named[0]) and self._is_unguarded(reach):
            self._open[-1].needs_hip = True
        header = self._find(source.folder, named)
        if header is None:
            return
        self._count += 1
        is_cycle = self._files.count(header) > MAX_SELF_INCLUSIONS
        if is_cycle or len(self._files) > MAX_DEPTH or self._count > MAX_READINGS:
            where = f"{source.path.as_posix()}:{source.line(directive.start)}"
            self.library.warn(f"{where}: #include is not followed more than {_LIMITS}")
            return
        self._enter(header, reach)

    def _find(self, folder: Path, named: tuple[str, bool] | None) -> Source | None:
        header = named and self.library.find(folder, *named, self.directories)
        if not named or not header:
            self._miss(named)
            return None
        if directory := searched_directory(folder, header, *named):
            self._open[-1].directories[directory] = None
        return header

    def _miss(self, named: tuple[str, bool] | None) -> None:
        """Records an #include that was not found. One in angle brackets is the system's."""
        if named is None:  # a macro names it
            self._set(_MISSED_A_HEADER, True)
            return
        name, is_quoted = named
        if name.rpartition("/")[2] in self.generated:
            self._set(_MISSED_A_GENERATED_HEADER, True)
        if is_quoted and not _OF_THE_TOOLKIT.fullmatch(name):
            self._open[-1].missing.add(name)
            self._set(_MISSED_A_HEADER, True)

    def _is_unguarded(self, reach: Reach) -> bool:
        everything = self.predefined.targets.everything
        return reach.sure & everything == everything

    def _calls_amd_builtin(self, view: View) -> bool:
        code = view.source.code
        offsets = (each.start() for each in re.finditer(_AMD_BUILTIN, code))
        return any(
            self._is_unguarded(view.at(offset)) and not view.source.directive_at(offset)
            for offset in offsets
        )

    def _body_of(self, name: str) -> str:
        if not name.isidentifier():
            return ""
        (meaning, _), *others = self.lookup(name)
        return meaning.body if isinstance(meaning, Macro) and not others else ""

    def _get(self, name: str) -> Any:
        reading, value = self._open[-1], self._state.get(name)
        if name not in reading.changes:
            reading.depends_on.setdefault(name, value)
        return value

    def _set(self, name: str, value: object) -> None:
        self._state[name] = self._open[-1].changes[name] = value

    def _enter(self, source: Source, reach: Reach) -> None:
        if source.is_included_once:
            key = f"/{source.path}"
            done: Reach = self._get(key) or Reach(0, 0)
            sure = reach.sure & ~done.sure
            reach = Reach(sure, sure | reach.maybe & ~done.maybe)
            if not reach.maybe:
                return
            self._set(key, Reach(done.sure | reach.sure, done.maybe | reach.maybe))
        earlier = self._readings.setdefault(source, {}).setdefault(reach, [])
        reading = next(filter(self._holds, earlier), None)
        if reading is None:
            reading = self._read(source, reach)
            earlier[:] = [reading, *earlier[: _KEPT_READINGS - 1]]
        self._state |= reading.changes
        self._open[-1].add(reading)

    def _holds(self, reading: Reading) -> bool:
        return list(map(self._state.get, reading.depends_on)) == list(reading.depends_on.values())

    def _read(self, source: Source, reach: Reach) -> Reading:
        self._open.append(Reading())
        self._files.append(source)
        view = follow(source, reach, self)
        self._inherit(view)
        self._files.pop()
        history = tuple((name, *changes) for name, changes in view.history.items())
        inherited = frozenset(view.inherited.items())
        key = (tuple(view.reaches), history, inherited, tuple(view.not_included))
        reading = self._open.pop()
        reading.needs_hip |= self._calls_amd_builtin(view)
        reading.views[self._views.setdefault(source, {}).setdefault(key, view)] = None
        return reading

    def _inherit(self, view: View) -> None:
        """Notes the macros that the file's code uses, as they stand at its end."""
        pending = [*view.source.capitals, *(view.source.names & self._state.keys())]
        seen = set(pending)
        while pending:
            name = pending.pop()
            meanings: Meanings | None = self._get(name)
            if meanings is None:
                continue
            if name not in view.history:
                view.inherited[name] = meanings
            bodies = (each.body for each, _ in meanings if isinstance(each, Macro))
            used = {token for body in bodies for token in tokenize(body) if token.isidentifier()}
            if name.endswith("_HAS"):  # it pastes these together, so no body spells them
                pasted = f"{name.removesuffix('_HAS')}_DETAIL_HAS_"
                used |= {each for each in self._state if each.startswith(pasted)}
            pending += used - seen
            seen |= used
