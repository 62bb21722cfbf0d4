"""The tables that archgen.cmake looks its answers up in."""

from collections.abc import Iterator

from ....cpp import cmake_set
from ....model.versions import Toolkits
from ..facts import CudaFacts, new_chips_above
from ..lists.narrow import VARIANT_PREFERENCE
from ..lists.parse import named_groups
from ..loading import SPANS, cubin_reach, is_disputed
from ..targets import CudaImage


def cmake_facts(facts: CudaFacts) -> str:
    return "\n".join(_lines(facts))


def _lines(facts: CudaFacts) -> Iterator[str]:
    architectures = facts.architectures.values()
    yield cmake_set("targets", (target.bare for target in facts.targets))
    yield cmake_set("tegra", (each.number for each in architectures if each.tegra))
    for each in architectures:
        if each.renamed_to:
            yield cmake_set(f"other_name_{each.number}", [each.renamed_to])
            yield cmake_set(f"other_name_{each.renamed_to}", [each.number])

    yield "\n  # For each target: the first toolkit, the last, and the GPUs that load its cubin."
    for target, info in facts.targets.items():
        gpus = [gpu.number for gpu in cubin_reach(facts, target)]
        yield cmake_set(f"target_{target.bare}", [*_range(info.cuda), *gpus])

    yield "\n  # Code also runs on later GPUs, up to the next multiple of its span."
    for (kind, variant), span in SPANS.items():
        yield cmake_set(f"span_{variant}{'P' if kind == 'ptx' else 'S'}", [span])

    yield "\n  # The GPUs that may refuse a target's cubin, although their version suits it."
    for target in facts.targets:
        reach = cubin_reach(facts, target)
        if disputed := [gpu.number for gpu in reach if is_disputed(facts, CudaImage(target), gpu)]:
            yield cmake_set(f"disputed_{target.bare}", disputed)

    yield "\n  # For each requested variant, those that may stand in for it, the closest first."
    for variant, preferred in VARIANT_PREFERENCE.items():
        yield cmake_set(
            f"variants_for_{variant or 'plain'}", (each or "plain" for each in preferred)
        )

    groups = named_groups(facts)
    yield "\n" + cmake_set("names", groups)
    for name, members in groups.items():
        yield cmake_set(f"name_{name}", members)

    yield "\n  # For each feature: the first toolkit, the last, and the targets. Exceptions follow."
    yield cmake_set("features", facts.features)
    for name, feature in facts.features.items():
        holders = {
            target.bare: info.feature_toolkits[name]
            for target, info in facts.targets.items()
            if name in info.feature_toolkits
        }
        yield cmake_set(f"feature_{name}", [*_range(feature.cuda), *holders])
        for holder, toolkits in holders.items():
            if toolkits != feature.cuda:
                yield cmake_set(f"exception_{name}_{holder}", _range(toolkits))

    yield "\n  # For targets that the database lacks."
    yield cmake_set("retired", sorted(facts.retired))
    for number, legacy in facts.legacy.items():
        yield cmake_set(f"legacy_{number}", _range(legacy.cuda))
    yield cmake_set("newest_toolkit", [facts.newest_toolkit])
    yield cmake_set("new_chips_above", [new_chips_above(facts)])
    baselines = (f"{name}={each.since}" for name, each in facts.features.items() if each.since)
    yield cmake_set("features_since", baselines)

    yield "\n  # What the programs that read a list accept, and the options that they need."
    for name, tool in facts.tools.items():
        yield cmake_set(f"tool_{name}", [f'"{tool.name}"'])
        yield cmake_set(f"accepts_{name}", (target.bare for target in sorted(tool.accepts)))
        for number, option in tool.options.items():
            yield cmake_set(f"option_{name}_{number}", [option])


def _range(toolkits: Toolkits) -> list[object]:
    return [toolkits.since or 0, toolkits.until or 999]
