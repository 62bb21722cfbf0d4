"""Images, which are the code that a build holds for one target, and how a GPU runs them."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from .gpu import Architecture

Runs = Literal["native", "jit", "disputed", "none"]


@dataclass(frozen=True, order=True)
class Image:
    """Code for one target. A vendor's subclass adds what else tells its images apart."""

    target: Any

    def __str__(self) -> str:
        return str(self.target)

    @property
    def origin(self) -> str:
        """The image's name, and what it was built from if its name does not tell."""
        return str(self)


AnyGpu = TypeVar("AnyGpu", bound=Architecture, covariant=True)
AnyImage = TypeVar("AnyImage", bound=Image, covariant=True)


class Coverage(NamedTuple, Generic[AnyGpu, AnyImage]):
    """The image that one GPU loads from a build, if any, and how it runs."""

    gpu: AnyGpu
    image: AnyImage | None
    runs: Runs


def describe_unreliable(image: Image | str | None) -> str:
    """Describes what a GPU gets where it has no image, or only a disputed one."""
    return f"only the disputed {image}, which it may refuse" if image else "no image"
