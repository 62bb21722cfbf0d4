"""Which targets have a feature, said once for the preprocessor and once for C++."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ....cpp import Condition, Term, define_by, enumerators, expression
from ....model.versions import Toolkits
from ..facts import CudaFacts, CudaFeature
from ..targets import Target


class Dialect(NamedTuple):
    """How tests on the target are spelled, in macros or in C++. Each is a format string."""

    version: str
    at_least: str
    f_or_a: str
    exactly: Mapping[str, str]  # by variant


@cache
def in_macros(prefix: str) -> Dialect:
    is_chip = f"{prefix}_ARCH == {{0.cuda_arch}}"
    return Dialect(
        version=f"{prefix}_DETAIL_CUDA",
        at_least=f"{prefix}_ARCH >= {{0.cuda_arch}}",
        f_or_a=f"{prefix}_DETAIL_F_OR_A({{0.cuda_arch}})",
        exactly={
            "": f"({is_chip} && !{prefix}_DETAIL_F)",
            "f": f"({is_chip} && {prefix}_DETAIL_F && !{prefix}_DETAIL_A)",
            "a": f"{prefix}_ARCH_SPECIFIC({{0.cuda_arch}})",
        },
    )


_IN_CPP = Dialect(
    version="cuda",
    at_least="target.cc >= {0.number}",
    f_or_a="detail::is_f_or_a(target, {0.number})",
    exactly={
        "": "target == Target{{{0.number}}}",
        "f": "target == Target{{{0.number}, Variant::f}}",
        "a": "target == Target{{{0.number}, Variant::a}}",
    },
)


def feature_branches(
    facts: CudaFacts, feature: CudaFeature, dialect: Dialect
) -> list[tuple[Condition, int]]:
    """The branches that tell whether a target has the feature.

    The first that holds gives 1 or 0. Where none does, the target lacks the feature.
    """
    branches = []
    listed = set()  # the targets that have it as usual, and not by `since`
    for target, info in facts.targets.items():
        toolkits = info.feature_toolkits.get(feature.name)
        is_baseline = feature.is_baseline_on(target.number)
        if toolkits == feature.cuda:
            if not is_baseline:
                listed.add(target)
            continue
        if toolkits:
            in_toolkit = toolkit_terms(dialect.version, toolkits)
            branches.append((Condition([_exactly(facts, target, dialect)], in_toolkit), 1))
        if is_baseline:
            branches.append((Condition([_exactly(facts, target, dialect)]), 0))

    terms = list(_target_terms(facts, listed, dialect))
    if feature.since:
        first = Target(feature.since)
        terms.append(Term(dialect.at_least.format(first), f"{first} and later"))
    if terms:
        branches.append((Condition(terms, toolkit_terms(dialect.version, feature.cuda)), 1))
    return branches


def has_cases(facts: CudaFacts) -> str:
    """The body of the switch in has()."""
    lines = []
    for name, enumerator in enumerators(facts.features).items():
        lines.append(f"    case Feature::{enumerator}:")
        branches = [
            *_branches_with_no_toolkit(facts, name),
            *feature_branches(facts, facts.features[name], _IN_CPP),
        ]
        usual = "false"
        if branches and branches[-1][1]:
            usual = expression(branches.pop()[0], len("      return"))
        for condition, value in branches:
            answer = "true" if value else "false"
            lines.append(f"      if ({expression(condition, len('      if('))}) return {answer};")
        lines.append(f"      return {usual};")
    return "\n".join(lines)


def _branches_with_no_toolkit(facts: CudaFacts, feature: str) -> Iterator[tuple[Condition, int]]:
    """Gives a target that toolkits have dropped the answer of the last toolkit that had it."""
    for target, info in facts.targets.items():
        toolkits = info.feature_toolkits.get(feature)
        if toolkits and info.has(feature) != (toolkits.until is None):
            is_target = _exactly(facts, target, _IN_CPP)
            yield Condition([is_target], ["cuda == detail::kNoToolkit"]), int(info.has(feature))


def toolkit_terms(version: str, toolkits: Toolkits) -> list[str]:
    """Comparisons that hold the macro `version` within `toolkits`."""
    ends = ((">=", toolkits.since), ("<=", toolkits.until))
    return [f"{version} {operator} {end.encoded}" for operator, end in ends if end]


def is_a_target(facts: CudaFacts) -> Condition:
    """The test for an `a` target.

    clang and CUDA before 12.9 have only the FEAT macros, and NVRTC lacks some of those.
    """
    terms = [
        Term(f"defined(__CUDA_ARCH_FEAT_SM{target.number}_ALL)", label(facts, target))
        for target in facts.targets
        if target.variant == "a"
    ]
    return Condition([Term("defined(__CUDA_ARCH_SPECIFIC__)", 'any "a" target'), *terms])


def in_family(facts: CudaFacts, prefix: str) -> str:
    """The `#if` chain that defines `P_IN_FAMILY(arch)`."""
    branches = []
    members: dict[int, list[Target]] = {}
    for each in facts.architectures.values():
        if not each.family:
            continue
        so_far = members.setdefault(each.family, [Target(each.family)])
        if each.target not in so_far:
            so_far.append(each.target)
        tests = " || ".join(f"(arch) == {member.cuda_arch}" for member in so_far)
        is_member = f_or_a(facts, each.target, in_macros(prefix))
        branches.append((Condition([is_member]), f"({tests})"))
    return define_by(f"{prefix}_IN_FAMILY(arch)", branches, 0)


def label(facts: CudaFacts, target: Target) -> str:
    return f"{target}, {facts.architectures[target.number].name}"


def f_or_a(facts: CudaFacts, plain: Target, dialect: Dialect) -> Term:
    specific = Target(plain.number, "a")
    return Term(dialect.f_or_a.format(plain), f"{plain}f, {label(facts, specific)}")


def _exactly(facts: CudaFacts, target: Target, dialect: Dialect) -> Term:
    return Term(dialect.exactly[target.variant].format(target), label(facts, target))


def _target_terms(facts: CudaFacts, targets: set[Target], dialect: Dialect) -> Iterator[Term]:
    for target in sorted(targets):
        both_variants = {Target(target.number, "f"), Target(target.number, "a")}
        if not target.variant or not both_variants <= targets:
            yield _exactly(facts, target, dialect)
        elif target.variant == "f":
            yield f_or_a(facts, target.plain, dialect)
