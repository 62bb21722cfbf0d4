"""Reads and narrows lists of plain targets, and divides a list among the vendors."""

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


def own_words(catalog: Catalog, words: Sequence[str]) -> Iterator[int]:
    """Yields the place of each word that is part of one of the vendor's names."""
    index = 0
    while index < len(words):
        length = int(bool(catalog.parse_target(words[index]) or catalog.generation(words[index])))
        if not length and (found := catalog.products.at(words, index)):
            length = found[1]
        yield from range(index, index + length)
        index += length or 1


def images_in(
    catalog: Catalog, words: Sequence[str], parse_image: Callable[[str], Image]
) -> Iterator[tuple[Image, str | None]]:
    """Yields the images that a list asks for, each with the product that it is named by."""
    index = 0
    while index < len(words):
        word, length = words[index], 1
        if members := catalog.generation(word):
            yield from ((parse_image(str(gpu.target)), None) for gpu in members)
        elif catalog.parse_target(word):
            yield parse_image(word), None
        elif found := catalog.products.at(words, index):
            gpu, length = found
            product = catalog.products.as_device(" ".join(words[index : index + length]))
            yield parse_image(str(gpu.target)), product
        else:
            raise ArchgenError(
                f"{quoted(word)} is not among {catalog.name}'s targets, generations and products, "
                f"which `archgen list` shows; a list is for one vendor"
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
        if request.drop_unsupported and not info and image.target not in catalog.undescribed:
            notes.append(f"dropped {image}, which is not in the database")
            continue
        catalog.refuse_typo(image.target)
        if supported is not None and image.target not in supported:
            notes.append(f"no code for {image}, which is not among the supported targets")
        elif lacking := sorted(needs.difference(info.features if info else ())):
            verb = "lacks" if info else "is not known to have"
            notes.append(f"no code for {image}, which {verb} {', '.join(lacking)}")
        else:
            kept.append(image)
            if not info:
                notes.append(catalog.caveat(image.target))
    return kept, notes
