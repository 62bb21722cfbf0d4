"""Checks AMD's facts against clang, and measures a new target with it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..errors import ArchgenError
from ..vendors.amd.clang import Clang
from ..vendors.amd.facts import MEASURED, UNMEASURED, Amd, AmdArchitecture
from ..vendors.nvidia.probes import Verdict
from .compare import Result
from .measure import Entry
from .parallel import for_each

_BEST_FIRST = ("has", "unclear", "lacks")


def verify_amd(amd: Amd, clang: Clang) -> list[Result]:
    present = [each for target, each in amd.architectures.items() if target in clang.targets]
    if not present:
        raise ArchgenError(f"clang {clang.version} and the database have no AMD target in common")
    results = [
        Result("unchecked", target, "limits and features", "this clang lacks the target")
        for target in amd.architectures
        if target not in clang.targets
    ]
    results += (
        Result("unchecked", target, "limits and features", "the database lacks the target")
        for target in sorted(clang.targets - amd.architectures.keys() - amd.undescribed)
    )
    return results + for_each(
        present, partial(_check, amd, clang), f"clang {clang.version}: target"
    )


def _check(amd: Amd, clang: Clang, architecture: AmdArchitecture) -> Iterator[Result]:
    target = architecture.target
    for fact, measured in _limits(amd, clang, target).items():
        if (stated := getattr(architecture, fact)) == measured:
            yield Result("passed", target, fact)
        else:
            problem = f"the database says {_shown(stated)}, clang says {_shown(measured)}"
            yield Result("mismatch", target, fact, problem)
    for name, verdict in _features(amd, clang, target).items():
        if verdict.state == "unclear":
            yield _unclear(target, name, verdict, is_stated=name in architecture.features)
        elif (name in architecture.features) == (verdict.state == "has"):
            yield Result("passed", target, name)
        elif verdict.state == "has":
            problem = "the database says it lacks this feature, but clang compiles it"
            yield Result("mismatch", target, name, problem)
        else:
            problem = f"the database says it has this feature, but clang says: {verdict.message}"
            yield Result("mismatch", target, name, problem)


def _unclear(target: str, name: str, verdict: Verdict, *, is_stated: bool) -> Result:
    if not verdict.message:
        return Result("unchecked", target, name, 'the feature has no "hip" to probe it with')
    if "undeclared identifier '__builtin_" in verdict.message:
        return Result("unchecked", target, name, "this clang has no such builtin")
    if is_stated:
        return Result(
            "mismatch", target, name, f'its "hip" is wrong; clang says: {verdict.message}'
        )
    return Result("unchecked", target, name, f"the probe fails: {verdict.message}")


def _shown(value: object) -> object:
    return f"[{', '.join(value)}]" if isinstance(value, tuple) else value


def _limits(amd: Amd, clang: Clang, target: str) -> dict[str, Any]:
    known = {name for each in amd.architectures.values() for name in each.target_features}
    return clang.limits(target, sorted(known.union(amd.all_target_features)))


def _features(amd: Amd, clang: Clang, target: str) -> dict[str, Verdict]:
    statements = dict.fromkeys(each for feature in amd.features.values() for each in feature.hip)
    verdicts = clang.verdicts(target, list(statements))
    return {
        name: min(
            (verdicts[each] for each in feature.hip),
            key=lambda verdict: _BEST_FIRST.index(verdict.state),
            default=Verdict("unclear"),
        )
        for name, feature in amd.features.items()
    }


def measure_amd_entry(
    amd: Amd, clang: Clang, target: str, like: AmdArchitecture, name: str | None
) -> Entry:
    if target in amd.architectures:
        raise ArchgenError(f"{target} is in the database already; `archgen verify` checks it")
    if target not in clang.targets:
        raise ArchgenError(
            f"clang {clang.version} does not know {target}; pass a newer one with --clang, "
            f"or write the overlay by hand"
        )
    values = {"name": name or target, "like": like.target} | _limits(amd, clang, target)
    verdicts = _features(amd, clang, target)
    values["features"] = [each for each, verdict in verdicts.items() if verdict.state == "has"]
    values["sources"] = dict.fromkeys((*MEASURED, "features"), f"clang {clang.version}")
    comments = {"like": f"inherited, not measured: {', '.join(UNMEASURED)}"}
    if not name:
        comments["name"] = "not measured; write the generation's name"
    if unclear := [each for each, verdict in verdicts.items() if verdict.state == "unclear"]:
        comments["features"] = f"not measured, for want of a working probe: {', '.join(unclear)}"
    return Entry(target, values, comments, ("amd", "architectures"))
