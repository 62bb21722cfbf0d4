"""The places where a unit uses a feature in a pass that lacks it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..preprocessor.targets import Mask, TargetSet, union
from .calls import CallPath, Calls, Identity
from .file import File, Function
from .names import Location
from .uses import Use, fewest, headers_in, uses_in


class Shortfall(NamedTuple):
    """Statements of one function with the same guard, that need the same features."""

    file: File
    locations: list[Location]
    function: Function | None
    lacking: dict[Use, Mask]
    path: CallPath
    is_guarded: bool  # a guard says which targets it is meant for, and is wrong
    is_bare: bool  # no guard on its way tells targets apart
    uncalled: Identity | None = None
    copies: int = 1

    @property
    def passes(self) -> Mask:
        return union(self.lacking.values())

    @property
    def is_compiled(self) -> bool:
        return not self.uncalled and not self.path.doubt


def shortfalls(calls: Calls, wanted: Mask) -> Iterator[Shortfall]:
    targets = calls.targets
    for file in calls.names.files:
        for offset, name, use in file.listed(_outside_code):
            if lacking := use.passes & targets.lacking(use.feature) & wanted:
                identity = (file.source.path, offset) if name else None
                is_used = (
                    len(calls.names.files_naming(name)) > 1 or file.source.code.count(name) > 1
                )
                if identity and is_used:
                    calls.called.add(identity)
                is_guarded = _sets_a_floor(targets, use.passes, use)
                is_bare = not targets.everything & ~use.passes
                at, path = [Location(file.source, offset)], CallPath(targets.everything)
                yield Shortfall(file, at, None, {use: lacking}, path, is_guarded, is_bare, identity)
        for lacking, function, statements in file.listed(_grouped):
            if lacking & wanted:
                yield from _judge(calls, file, function, statements, wanted)


def _outside_code(file: File) -> Iterator[tuple[int, str, Use]]:
    """Uses by an #include, and in the definition of a macro, with its name."""
    yield from ((offset, "", use) for offset, use in headers_in(file))
    for directive, name, macro, reach in file.view.defines:
        if "asm" in macro.body:
            start = file.source.code.index(name, directive.start) + len(name)
            excerpt = file.excerpt(start, directive.end, reach.sure)
            uses = {x: file.targets.lacking(x.feature) for x in uses_in(excerpt) if x.feature}
            offset = file.source.text.find("asm", start)
            yield from ((offset, name, use) for use in fewest(uses))


def _grouped(file: File) -> Iterator[tuple[Mask, Function | None, list[list[Use]]]]:
    by_position: dict[int, list[Use]] = {}
    for use in file.listed(uses_in):
        if use.feature and use.passes & file.targets.lacking(use.feature):
            by_position.setdefault(use.position, []).append(use)
    groups: dict[tuple[object, ...], list[list[Use]]] = {}
    for position, uses in by_position.items():
        function = file.function_at(position)
        # A function with no guard has one fault for each feature, however often it is used.
        is_bare = function and file.code.reach(position) == function.reach
        key = (function if is_bare else position, *(use.feature for use in uses))
        groups.setdefault(key, []).append(uses)
    for statements in groups.values():
        masks = (x.passes & file.targets.lacking(x.feature) for uses in statements for x in uses)
        yield union(masks), file.function_at(statements[0][0].position), statements


def _judge(
    calls: Calls, file: File, function: Function | None, statements: list[list[Use]], wanted: Mask
) -> Iterator[Shortfall]:
    targets, first = calls.targets, statements[0][0]
    if first.is_name:  # the project may define it for some targets, or mean something else by it
        own = calls.names.declarations(first.what)
        wanted &= ~union(each.reach.maybe for each in own if each.kind != "prototype")
    if first.is_name and not (function and function.is_template):
        reached = [(uses, file.code.reach(uses[0].position).sure) for uses in statements]
        paths = [CallPath(targets.everything)]
    else:
        reached = [(uses, calls.flow.compiles(file, uses[0].position).sure) for uses in statements]
        paths = calls.paths(function) if function and any(x & wanted for _, x in reached) else []
    guard = _guard(file, function, first) if paths else 0
    for path in paths:
        faulty = [
            fewest(
                {
                    x: x.passes & targets.lacking(x.feature) & passes & path.passes & wanted
                    for x in uses
                }
            )
            for uses, passes in reached
        ]
        if faulty := list(filter(None, faulty)):
            lacking = dict.fromkeys(faulty[0], 0)
            for use in lacking:
                masks = (y for each in faulty for x, y in each.items() if x.feature == use.feature)
                lacking[use] = union(masks)
            is_guarded = any(_sets_a_floor(targets, guard, use) for use in lacking)
            if not is_guarded and not path.doubt:
                is_guarded = any(_sets_a_floor(targets, guard & path.passes, x) for x in lacking)
            uses = [next(iter(each)) for each in faulty]
            locations = [y for x in uses for y in calls.names.locations(file, x.position, x.what)]
            uncalled = path.uncalled.identity if path.uncalled else None
            is_bare = guard & path.passes == targets.everything
            yield Shortfall(
                file, locations, function, lacking, path, is_guarded, is_bare, uncalled, len(uses)
            )


def _guard(file: File, function: Function | None, use: Use) -> Mask:
    """Where the function uses that feature at all: an #if whose branches all do is no guard."""
    same = file.listed(_by_function)[0].get((function, use.feature), 0) if function else 0
    return (same or use.passes) & file.targets.everything


def _by_function(file: File) -> Iterator[dict[tuple[Function | None, str], Mask]]:
    found: dict[tuple[Function | None, str], Mask] = {}
    for _, function, statements in file.listed(_grouped):
        for use in (each for uses in statements for each in uses):
            passes = use.passes & file.code.reach(use.position).sure
            found[function, use.feature] = found.get((function, use.feature), 0) | passes
    yield found


def _sets_a_floor(targets: TargetSet, guard: Mask, use: Use) -> bool:
    """Ignores the oldest targets in an #else branch: the project may not support them."""
    return not guard & targets.oldest or not guard & targets.everything & ~targets.lacking(
        use.feature
    )
