"""Reads and narrows the lists of a vendor whose code runs only on its own target."""

from collections.abc import Callable, Iterator, Sequence

from ..errors import ArchgenError, quoted
from ..model.catalog import Catalog
from ..model.flags import ListRequest
from ..model.image import Image


def starts_with_own(catalog: Catalog, words: Sequence[str]) -> bool:
    """Whether the first words name one of the vendor's targets, generations or products."""
    if not words:
        return False
    first = words[0]
    return bool(
        catalog.parse_target(first) or catalog.generation(first) or catalog.products.at(words, 0)
    )


def images_in(
    catalog: Catalog, words: Sequence[str], parse_image: Callable[[str], Image]
) -> Iterator[Image]:
    """Yields the images that a list's targets, generations and products ask for."""
    index = 0
    while index < len(words):
        word, length = words[index], 1
        if catalog.parse_target(word):
            yield parse_image(word)
        elif members := catalog.generation(word):
            yield from (parse_image(str(gpu.target)) for gpu in members)
        elif found := catalog.products.at(words, index):
            gpu, length = found
            yield parse_image(str(gpu.target))
        else:
            raise ArchgenError(
                f"{quoted(word)} is no {catalog.name} target, generation or product that "
                f"`archgen list` shows; a list is for one vendor"
            )
        index += length


def narrow(
    catalog: Catalog, request: ListRequest, read: Callable[[str], list[Image]]
) -> tuple[list[Image], list[str]]:
    """The images of the list that the source file can be built for, and notes on the others."""
    needs = set(catalog.feature_names(request.needs, f"{catalog.name} feature"))
    supported = None
    if request.supported is not None:
        supported = {image.target for image in read(request.supported)}
    kept, notes = [], []
    for image in dict.fromkeys(read(request.text)):
        info = catalog.targets.get(image.target)
        if not info and image.target not in catalog.undescribed:
            if not request.drop_unsupported:
                catalog.lookup(str(image.target))  # raises, and suggests a name
            notes.append(f"dropped {image}, which is not in the database")
        elif supported is not None and image.target not in supported:
            notes.append(f"no code for {image}, which is not among the supported targets")
        elif lacking := sorted(needs.difference(info.features if info else ())):
            verb = "lacks" if info else "is not known to have"
            notes.append(f"no code for {image}, which {verb} {', '.join(lacking)}")
        else:
            kept.append(image)
            if not info:
                notes.append(f"{image} is not described in the database; it is passed through")
    return kept, notes
