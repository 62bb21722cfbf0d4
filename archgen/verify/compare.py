"""Compares each fact with what one ptxas says."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

from ..vendors.nvidia.facts import MEASURED_LIMITS, Database, Feature, TargetInfo
from ..vendors.nvidia.probes import (
    REVEALS_SHARED_MEMORY,
    Verdict,
    measure_family,
    measure_features,
    measure_limits,
    measure_shared_memory,
)
from ..vendors.nvidia.ptxas import Ptxas
from ..vendors.nvidia.targets import Target
from .parallel import for_each

_TOO_NEW = re.compile(r"requires PTX ISA|(Unknown|Illegal) modifier|Parsing error")
_OPT_IN = "max_shared_memory_per_block"


class Result(NamedTuple):
    """`detail` is the mismatch, or the reason why the fact was not checked."""

    state: Literal["passed", "mismatch", "unchecked"]
    target: Target | str
    fact: str
    detail: str = ""


def verify(database: Database, ptxas: Ptxas) -> list[Result]:
    results = list(_check_target_list(database, ptxas))
    infos = [info for target, info in database.targets.items() if target in ptxas.targets]
    check = partial(_check_target, database, ptxas)
    return results + for_each(infos, check, f"ptxas {ptxas.version}: target")


def _check_target_list(database: Database, ptxas: Ptxas) -> Iterator[Result]:
    for target, info in database.targets.items():
        present = target in ptxas.targets
        if present == info.cuda.includes(ptxas.version):
            yield Result("passed", target, "cuda")
        else:
            said = f"ptxas {ptxas.version} {'has' if present else 'lacks'} this target"
            yield Result(
                "mismatch", target, "cuda", f'the database says {info.cuda}, but {said}; set "cuda"'
            )
        if not present:
            yield Result("unchecked", target, "limits and features", "this ptxas lacks the target")
    for target in sorted(ptxas.targets - database.targets.keys()):
        if target.number < min(database.architectures):
            reason = "ptxas has the target, which is older than any in the database"
            yield Result("unchecked", target, "limits and features", reason)
        else:
            is_variant = target.number in database.architectures
            mend = 'list it under "variants"' if is_variant else f"run `archgen add {target.plain}`"
            problem = f"ptxas knows this target and the database does not; {mend}"
            yield Result("mismatch", target, "target", problem)


def _check_target(database: Database, ptxas: Ptxas, info: TargetInfo) -> Iterator[Result]:
    target, architecture = info.target, info.architecture
    limits = measure_limits(ptxas, target, database.common, architecture)
    for fact in MEASURED_LIMITS:
        yield _compare(target, fact, getattr(architecture, fact), getattr(limits, fact))

    if (shared := measure_shared_memory(ptxas, target)) is not None:
        yield _compare(target, _OPT_IN, architecture.max_shared_memory_per_block, shared)
    elif not target.variant and (
        ptxas.version < REVEALS_SHARED_MEMORY or Target(target.number, "a") not in ptxas.targets
    ):
        reason = (
            f'only ptxas {REVEALS_SHARED_MEMORY} and later reveal it, and only on an "a" target'
        )
        yield Result("unchecked", target, _OPT_IN, reason)

    if target.variant == "f" and architecture.family:
        family = Target(architecture.family)
        if Target(family.number, "f") in ptxas.targets:
            yield _compare(target, "family", family, measure_family(ptxas, target))
        else:
            yield Result(
                "unchecked", target, "family", "this ptxas lacks the family's first member"
            )

    probed = [feature for feature in database.features.values() if feature.ptx]
    witnesses = {
        name: [replace(feature, name=f"{name}__{at}", ptx=x) for at, x in enumerate(feature.probes)]
        for name, feature in database.features.items()
    }
    verdicts = measure_features(ptxas, target, [*probed, *chain(*witnesses.values())])
    for name, feature in database.features.items():
        results = [_check_feature(ptxas, info, feature, verdicts.get(name))]
        for witness in witnesses[name]:
            verdict = verdicts[witness.name]
            if verdict.state == "unclear" and _TOO_NEW.search(verdict.message):
                continue  # this toolkit lacks that one instruction on every target
            result = _check_feature(ptxas, info, feature, verdict)
            results.append(
                result._replace(detail=f"{result.detail} (probe: {witness.ptx.split()[0]})")
            )
        yield next((each for each in results if each.state == "mismatch"), results[0])


def _compare(target: Target, fact: str, stated: object, measured: object) -> Result:
    if stated == measured:
        return Result("passed", target, fact)
    return Result("mismatch", target, fact, f"the database says {stated}, ptxas says {measured}")


def _check_feature(
    ptxas: Ptxas, info: TargetInfo, feature: Feature, verdict: Verdict | None
) -> Result:
    target, name = info.target, feature.name
    if verdict is None:
        return Result("unchecked", target, name, 'the feature has no "ptx" to probe it with')
    stated = info.has(name, ptxas.version)
    if verdict.state == "unclear" and not stated:
        is_new = not feature.cuda.includes(ptxas.version)
        reason = "newer than this toolkit" if is_new else f"the probe fails: {verdict.message}"
        return Result("unchecked", target, name, reason)
    if stated == (verdict.state == "has"):
        return Result("passed", target, name)
    problem = {
        "has": "the database says it lacks this feature, but ptxas assembles it",
        "lacks": f"the database says it has this feature, but ptxas says: {verdict.message}",
        "unclear": f'its "ptx" or its "cuda" range is wrong; ptxas says: {verdict.message}',
    }
    return Result("mismatch", target, name, problem[verdict.state])
