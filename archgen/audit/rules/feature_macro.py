"""Finds a test of a generated macro that has the same result on every GPU.

`P_HAS_<FEATURE>` is always defined by arch.h, as 0 or 1, and a name that is not defined counts
as 0:

    #ifdef ARCHGEN_HAS_TMA   // true everywhere
    #if ARCHGEN_HAS_WGMAA    // false everywhere
    #if ARCHGEN_HAS_TMA      // false everywhere, if arch.h was not included

Write `#if ARCHGEN_HAS(TMA)`, which does not compile in the last two cases.
"""

import re
from collections.abc import Iterator

from ...errors import suggestion
from ..analysis.file import File
from ..analysis.splits import tested_in
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.macros import Macro, State
from ..preprocessor.source import Directive, words
from ..preprocessor.targets import Mask

_TESTS_DEFINITION = re.compile(r"(?:#\s*(?:el)?ifn?def|\bdefined)[\s(]*$")


def check(file: File, unit: Unit) -> Iterator[Hit]:
    features = {
        name.upper(): name for vendor in file.targets.database.vendors for name in vendor.features
    }
    reported = set()
    for prefix in (each for each in unit.prefixes if f"{each}_HAS" in file.source.code):
        for hit in (
            *_misused(file, unit, prefix, features),
            *_misspelt(file, unit, prefix, features),
        ):
            reported.add(file.source.directive_at(hit.offset))
            yield hit
    for directive, name, is_certain in file.view.not_included:
        # A name such as P_WARP_SIZE may be the build's own, in a project that renders no arch.h.
        is_ours = "_HAS_" in name or unit.advice.is_rendered(name)
        if is_ours and is_certain and directive not in reported:
            hit = _not_included(file, unit, directive, name, features)
            if hit.targets:
                reported.add(directive)
                yield hit


def _uses(file: File, unit: Unit, pattern: str) -> Iterator[tuple[re.Match[str], Mask]]:
    """The matches outside a #define, each with the passes that read it."""
    for found in words(pattern, file.source.code):
        passes = tested_in(file, found.start()) & unit.wanted
        directive = file.source.directive_at(found.start())
        if passes and not (directive and directive.keyword in ("define", "undef")):
            yield found, passes


def _misused(file: File, unit: Unit, prefix: str, features: dict[str, str]) -> Iterator[Hit]:
    """`P_HAS_<FEATURE>` under #ifdef, or with a name that is no feature's."""
    code, view = file.source.code, file.view
    for found, passes in _uses(file, unit, rf"{prefix}_HAS_(\w+)"):
        macro, name, offset = found[0], found[1], found.start()
        directive = file.source.directive_at(offset)
        is_ifdef = directive and _TESTS_DEFINITION.search(code, directive.start, offset)
        meanings = [meaning for meaning, _ in view.lookup_at(offset)(macro)]
        is_undefined = all(each in (State.UNSEEN, State.UNDEFINED) for each in meanings)
        # `defined(X) && X` tests the value as well.
        is_alone = directive and len(re.findall(rf"\b{macro}\b", directive.rest)) == 1
        if name in features and is_ifdef and is_alone:
            lacking = passes & unit.targets.lacking(features[name])
            problem = f"{macro} is always defined, as 0 or 1"
            fix = f"write #if {_spelled(unit, prefix, name)}"
            yield Hit(file.source, offset, lacking or passes, problem, fix)
        elif name not in features and is_undefined and not _is_the_projects(file, unit, macro):
            meant = suggestion(name, features, likeness=0.7)
            if meant or not is_ifdef:  # else it is the build's own switch
                problem = f"{macro} is not the macro of any feature, so it is 0 on every GPU"
                yield Hit(file.source, offset, passes, problem, _correction(unit, prefix, meant))


def _misspelt(file: File, unit: Unit, prefix: str, features: dict[str, str]) -> Iterator[Hit]:
    """`P_HAS(NAME)` with a name that is no feature's."""
    for found, passes in _uses(file, unit, rf"{prefix}_HAS\s*\(\s*(\w+)\s*\)"):
        name, offset = found[1], found.start()
        if name in features or _is_the_projects(file, unit, f"{prefix}_HAS_{name}"):
            continue
        (meaning, _), *_ = file.view.lookup_at(offset)(f"{prefix}_HAS")
        if isinstance(meaning, Macro) and f"{prefix}_DETAIL_HAS_" in meaning.body:  # not its own
            fix = _correction(unit, prefix, suggestion(name.upper(), features, likeness=0.7))
            problem = f"{name} is not a feature, so {found[0]} does not compile"
            yield Hit(file.source, offset, passes, problem, fix)


def _not_included(
    file: File, unit: Unit, directive: Directive, macro: str, features: dict[str, str]
) -> Hit:
    passes = tested_in(file, directive.start) & unit.wanted
    fix = "include arch.h before this line"
    prefix, _, name = macro.rpartition("_HAS_")
    if prefix and name in features:
        passes &= ~unit.targets.lacking(features[name])  # on the others, 0 is right
        if (spelled := _spelled(unit, prefix, name)) != macro:
            fix += f", and write {spelled}, which cannot be false by mistake"
    problem = f"nothing defines {macro} here, so it is 0 on every GPU"
    return Hit(file.source, directive.start, passes, problem, fix)


def _is_the_projects(file: File, unit: Unit, macro: str) -> bool:
    return file.view.is_macro(macro) or unit.advice.is_rendered(macro)


def _spelled(unit: Unit, prefix: str, name: str) -> str:
    """The test for a feature under that prefix, in the safe form if its arch.h has that."""
    return unit.advice._replace(prefixes=[prefix]).feature_test(name) or f"{prefix}_HAS({name})"


def _correction(unit: Unit, prefix: str, meant: str | None) -> str:
    return f"write {_spelled(unit, prefix, meant)}" if meant else "`archgen show` lists features"


RULE = Rule(
    "feature-macro", "A generated macro that is misspelt, not defined, or tested with #ifdef", check
)
