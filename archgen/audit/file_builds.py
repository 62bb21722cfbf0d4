"""Finds each file's builds: from its commands, else from a glob, else from the project's list."""

import os
from collections.abc import Callable, Sequence
from glob import iglob
from pathlib import Path

from ..config.settings import Config
from ..database.database import Database
from ..errors import ArchgenError, abridged, plural
from ..files import display
from .compiler.builds import AnyTarget, Build, chip_of, targets_in
from .compiler.commands import Commands
from .files import is_compiled, matches_glob


class FileBuilds:
    def __init__(
        self, database: Database, config: Config, commands: Commands, given: Build
    ) -> None:
        """`given` is what the options say. Its targets also narrow those of every other build."""
        self.commands, self.only = commands, given.targets
        self.base = config.path.parent if config.path else Path()
        self.globs = [
            (glob, targets_in(database, listed.text, listed.place()), listed)
            for glob, listed in config.audit.files
        ]
        listed = config.audit.targets
        self.default = given._replace(
            targets=given.targets or (listed and targets_in(database, listed.text, listed.place())),
            directories=(*given.directories, *config.audit.include),
        )

    def __call__(self, path: Path) -> list[Build]:
        by_glob = self._by_glob(path)
        default = self.default._replace(targets=by_glob[-1]) if by_glob else self.default
        builds = [
            each._replace(
                targets=default.targets if each.targets is None else each.targets,
                directories=(*each.directories, *default.directories),
                macros=(*each.macros, *default.macros),
                cuda=default.cuda or each.cuda,
            )
            for each in self.commands.builds_of(path)
        ]
        return list(dict.fromkeys(map(self._narrowed, builds or [default])))

    def has_a_glob(self, path: Path) -> bool:
        return bool(self._by_glob(path))

    def _by_glob(self, path: Path) -> list[frozenset[AnyTarget]]:
        """The targets of each entry that matches the file."""
        relative = self.relative(path)
        return [targets for glob, targets, _ in self.globs if matches_glob(relative, glob)]

    def is_compiled_as_cuda(self, path: Path) -> bool:
        return any(each.targets != frozenset() for each in self.commands.builds_of(path))

    def review(self, paths: Sequence[Path], warn: Callable[[str], None]) -> list[str]:
        """Names what does not apply to those files, and returns the parts for the summary.

        Raises if the commands say nothing about them.
        """
        self._review_globs(paths, warn)
        builds = {path: self(path) for path in paths}
        summary = [self._review_commands(builds, warn)] if self.commands.paths else []
        left_out = [
            path.as_posix()
            for path, own in builds.items()
            if any(x.other_targets for x in own) and not any(x.targets for x in own)
        ]
        if left_out:
            warn(f"note: not built for any of --targets, so left out: {abridged(left_out)}")
            summary.append(f"{plural(len(left_out), 'file')} for other targets left out")
        return summary

    def _review_globs(self, paths: Sequence[Path], warn: Callable[[str], None]) -> None:
        for glob, _, listed in self.globs:
            is_used = any(matches_glob(self.relative(path), glob) for path in paths)
            # The run may be about a part of the project. Path.glob refuses some globs.
            on_disk = iglob(glob, root_dir=self.base, recursive=True)  # noqa: PTH207
            if not is_used and not any(on_disk):
                where = listed.place().under("audit.files")
                warn(f"{where}: note: {glob} matches no file; a glob starts at this file's folder")

    def _review_commands(self, builds: dict[Path, list[Build]], warn: Callable[[str], None]) -> str:
        named = ", ".join(map(display, self.commands.paths))
        known = {path: own for path, own in builds.items() if own[0].is_complete}
        if not known:
            listed = abridged(list(self.commands.entries), most=1, width=200) or "no file"
            raise ArchgenError(
                f"{named}: none of the audited files has a command there; it lists {listed}\n"
                f"audit the sources where they were built, or leave out -p"
            )
        if others := [x.as_posix() for x in builds if x not in known and is_compiled(x)]:
            warn(f"{named}: note: no command for {abridged(others)}")

        built = {chip_of(x) for own in known.values() for each in own for x in each.targets or ()}
        if lacking := set(map(chip_of, self.only or ())) - built:
            names = ", ".join(sorted(lacking, key=lambda name: (len(name), name)))
            problem = f"no command builds for {names}, and --targets only narrows what they do"
            fix = "to try a new GPU, add it to the build or leave out -p"
            if not built:
                raise ArchgenError(f"{named}: {problem}; {fix}")
            warn(f"{named}: note: {problem}; {fix}")
        return f"{len(known)} of {plural(len(builds), 'file')} had a command"

    def relative(self, path: Path) -> str:
        """The file's path, as a glob of the configuration spells it."""
        return Path(os.path.relpath(path, self.base)).as_posix()

    def _narrowed(self, build: Build) -> Build:
        if self.only is None or build.targets is None:
            return build
        chips = set(map(chip_of, self.only))
        kept = frozenset(x for x in build.targets if chip_of(x) in chips)
        return build._replace(targets=kept, other_targets=build.targets - kept)
