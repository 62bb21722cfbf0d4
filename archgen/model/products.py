"""Reads the names that GPUs are sold under, as people and drivers write them."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .gpu import Architecture

# Words after a model's name that do not change its chip.
_DETAIL = re.compile(
    r"ti|super|laptop|gpu|pcie|sxm\d?|nvl|\d+gb|hbm\d\w?|nx|nano|max|q|sff|server|workstation"
    r"|edition|generation|\d+g|3e|d|dgxs|ls|oam|vf|hf|graphics|with|design"
    r"|mig|\d+[cq]"  # a slice of a GPU, or a virtual one
)
_MAX_WORDS = 6
_MAX_WORDS_WITH_DETAILS = 9


class Product(NamedTuple):
    name: str
    gpu: Architecture


class Products:
    """One vendor's products. Its `brands` are words that a name may have or leave out."""

    def __init__(self, gpus: Iterable[Architecture], brands: Collection[str]) -> None:
        self._brands = brands
        self._by_key = {
            product_key(name, brands): Product(name, gpu) for gpu in gpus for name in gpu.products
        }

    def names(self) -> list[str]:
        return [product.name for product in self._by_key.values()]

    def named(self, text: str) -> Architecture | None:
        """The GPU that the whole text names: "RTX 4090", or "NVIDIA A100-SXM4-80GB"."""
        product, _ = self._find(text)
        return product.gpu if product else None

    def as_device(self, text: str) -> str | None:
        """The device's name that a product stands for, however it is typed; None if it is none."""
        product, length = self._find(text)
        if product is None:
            return None
        words = _words(text)
        brands = [x for x in words[:length] if x in self._brands and x not in _words(product.name)]
        return " ".join([*brands, product.name, *words[length:]])

    def _find(self, text: str) -> tuple[Product | None, int]:
        """The product that the whole text names, and how many words come before the details."""
        words = _words(text)
        for length in range(min(len(words), _MAX_WORDS), 0, -1):
            product = self._by_key.get(_key(words[:length], self._brands))
            if product and all(_is_detail(word, product) for word in words[length:]):
                return product, length
        return None, 0

    def at(self, words: Sequence[str], start: int) -> tuple[Architecture, int] | None:
        """The GPU whose name begins at that word of a list, and how many words the name takes."""
        following = words[start : start + _MAX_WORDS_WITH_DETAILS]
        for length in range(len(following), 0, -1):
            if gpu := self.named(" ".join(following[:length])):
                return gpu, length
        return None


def product_key(name: str, brands: Collection[str]) -> str:
    """What all spellings of a product's name have in common."""
    return _key(_words(name), brands)


def _key(words: Iterable[str], brands: Collection[str]) -> str:
    return "".join(word for word in words if word not in brands)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _is_detail(word: str, product: Product) -> bool:
    # "RTX PRO 6000 Blackwell" is one GPU, but "B200 Blackwell" is a list of two items.
    is_generation = " " in product.name and word == product.gpu.name.lower()
    return is_generation or _DETAIL.fullmatch(word) is not None
