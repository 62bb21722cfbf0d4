"""Works out the images to build from a list, a toolkit and a source file's needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....errors import ArchgenError
from ....model.versions import Version
from ..facts import CudaFacts, Tool, assuming
from ..loading import Binary, cubin_reach
from ..targets import CudaImage, Target
from .availability import Availability
from .narrow import Narrowing, gpus_asked_for
from .parse import parse_list


class Resolution(NamedTuple):
    facts: CudaFacts  # with stand-ins for the targets that were passed through
    cuda: Version
    images: list[CudaImage]
    notes: list[str]  # what was dropped, and which GPUs are left without code


def resolve(
    facts: CudaFacts,
    text: str,
    cuda: Version,
    *,
    supported: str | None = None,
    needs: Sequence[str] = (),
    drop_unsupported: bool = False,
    tool: Tool | None = None,
) -> Resolution:
    """Works out the images to build.

    `tool` will read the result, and may have limits of its own.
    """
    toolkit = Availability(facts, cuda)
    images, named = parse_list(facts, text, cuda)
    toolkit.refuse_typos(_targets_of(images))
    features = facts.feature_names(needs)
    images, notes = _available(toolkit, images, drop_unsupported)
    if tool:
        asked = {image.target for image in images}
        lacking = sorted(each for each in asked - tool.accepts if each.number not in named)
        if lacking:
            notes.append(f"{tool.name} does not accept {_listed(lacking)}; left out of all")
        images = [image for image in images if image.target not in lacking]

    listed = [] if supported is None else parse_list(facts, supported, cuda, "supported list")[0]
    toolkit.refuse_typos(_targets_of(listed))
    listed = [x for x in listed if x.target in facts.targets or not toolkit.absence(x.target)]
    resolution = Resolution(assuming(facts, _targets_of(images + listed)), cuda, images, notes)
    if supported is None and not features:
        return resolution
    return _narrowed(resolution, None if supported is None else listed, features, tool)


def _targets_of(images: Sequence[CudaImage]) -> list[Target]:
    return sorted({target for image in images for target in (image.target, image.compiled_for)})


def _listed(targets: Sequence[Target]) -> str:
    return ", ".join(map(str, targets))


def _available(
    toolkit: Availability, images: list[CudaImage], may_drop: bool
) -> tuple[list[CudaImage], list[str]]:
    absent = {each: problem for each in _targets_of(images) if (problem := toolkit.absence(each))}
    kept = [each for each in images if each.target not in absent and each.source not in absent]
    if absent and not (may_drop and kept):
        fix = "nothing else is left" if may_drop else "remove it, or pass --drop-unsupported"
        raise ArchgenError(f"{'; '.join(absent.values())}; {fix}")
    notes = [f"{problem}; dropped" for problem in absent.values()]
    return kept, notes + list(filter(None, map(toolkit.caveat, _targets_of(kept))))


def _narrowed(
    asked: Resolution, supported: list[CudaImage] | None, features: list[str], tool: Tool | None
) -> Resolution:
    facts, cuda = asked.facts, asked.cuda
    offered = list(map(CudaImage, facts.targets)) if supported is None else supported
    if tool:
        numbers = {image.target.number for image in asked.images}
        offered = [each for image in offered for each in _as_accepted(facts, image, tool, numbers)]
    allowed = [
        image
        for image in offered
        if (info := facts.targets[image.target]).cuda.includes(cuda)
        and all(info.has(feature, cuda) for feature in features)
    ]
    narrowing = Narrowing(facts, allowed, specialise=supported is not None)
    chosen = list(dict.fromkeys(x for each in asked.images for x in narrowing.images_for(each)))
    useless = [each for each in chosen if _adds_nothing(each, chosen) and each not in asked.images]
    chosen = [each for each in chosen if each not in useless]

    gpus = {gpu.number: gpu for each in asked.images for gpu in gpus_asked_for(facts, each)}
    binary = Binary(facts, chosen)
    rows = [binary.loaded_on(gpus[number]) for number in sorted(gpus)]
    notes = [*asked.notes, *(_without_ptx_note(each.target) for each in useless)]
    if left := [row.gpu.target for row in rows if row.runs == "none"]:
        demands = [f"has {name}" for name in features]
        if supported is not None:
            demands.insert(0, "is supported")
        notes.append(
            f"no code for {_listed(left)}: "
            f"no target of CUDA {cuda} that runs there {' and '.join(demands)}"
        )
    notes += [
        f"{row.gpu.target} relies on the {row.image} cubin, which that GPU may refuse; "
        f"add +PTX to the supported list"
        for row in rows
        if row.runs == "disputed"
    ]
    return Resolution(facts, cuda, chosen, notes)


def _adds_nothing(image: CudaImage, among: Sequence[CudaImage]) -> bool:
    """PTX for an `a` target runs on that chip alone, which takes the cubin."""
    return image.is_ptx and image.target.variant == "a" and CudaImage(image.target) in among


def _without_ptx_note(target: Target) -> str:
    return f"no PTX for {target}, as no later GPU could run it"


def _as_accepted(
    facts: CudaFacts, image: CudaImage, tool: Tool, asked: set[int]
) -> Iterator[CudaImage]:
    """Yields the image if the tool accepts it. A refused `f` becomes its family's `a` targets."""
    if image.target.variant != "f" or image.target in tool.accepts:
        if image.target in tool.accepts or image.target.number in asked:
            yield image
        return
    for gpu in cubin_reach(facts, image.target):
        specific = Target(gpu.number, "a")
        if specific in facts.targets:
            yield from _as_accepted(facts, CudaImage(specific, image.kind), tool, asked)


def best_image(facts: CudaFacts, gpu: int, cuda: Version, needs: Sequence[str]) -> CudaImage | None:
    """The image that the driver would pick, of all that the toolkit can build with `needs`."""
    features = facts.feature_names(needs)
    toolkit = Availability(facts, cuda)
    toolkit.refuse_typos([Target(gpu)])
    facts = assuming(facts, [Target(gpu)])
    targets = [
        target
        for target, info in facts.targets.items()
        if all(info.has(feature, cuda) for feature in features) and not toolkit.absence(target)
    ]
    images = [*map(CudaImage, targets), *(CudaImage(target, "ptx") for target in targets)]
    return Binary(facts, images).loaded_on(facts.architectures[gpu]).image
