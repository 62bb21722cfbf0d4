"""Words for fixes. They name a generated macro only if the project renders it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...vendors.nvidia.targets import Target
from ..preprocessor.targets import Mask, TargetSet


class Advice(NamedTuple):
    targets: TargetSet
    prefixes: Sequence[str]
    is_rendered: Callable[[str], bool]
    root: Path
    glob: str | None  # the root's path in the configuration; None if its command gives its targets

    def macro(self, name: str) -> str | None:
        """The project's spelling of a generated macro."""
        return next(filter(self.is_rendered, (f"{x}_{name}" for x in self.prefixes)), None)

    def feature_test(self, feature: str) -> str | None:
        """`P_HAS(FEATURE)`; or `P_HAS_FEATURE`, if the project's arch.h has only that."""
        name = feature.upper()
        for prefix in self.prefixes:
            if self.is_rendered(f"{prefix}_DETAIL_HAS_{name}"):
                return f"{prefix}_HAS({name})"
        return self.macro(f"HAS_{name}")

    def guard_for(self, features: Sequence[str]) -> str:
        macros = [self.feature_test(name) for name in features]
        if all(macros):
            return "guard it with #if " + " && ".join(map(str, macros))
        having = self.targets.everything
        for name in features:
            having &= ~self.targets.lacking(name)
        floors = [getattr(self.targets.vendor.features[name], "since", None) for name in features]
        if all(floors):
            first = Target(max(map(int, filter(None, floors))))
            return f"guard it with #if __CUDA_ARCH__ >= {first.cuda_arch}"
        able = ", ".join(self.targets.names(having)) or "targets that have it"
        return f"limit its guard to {able}"

    def build_only_for(self, targets: Mask) -> tuple[str, str]:
        """The fix for a unit that can only be built for those, and the entry that says so."""
        listed, name = ";".join(self.targets.names(targets)), self.root.name
        if self.glob is None:
            return f"build {name} only for {listed}", ""
        glob = json.dumps(self.glob, ensure_ascii=False)
        entry = f'[[audit.files]]\nglob = {glob}\ntargets = "{listed}"'
        return f"build {name} only for {listed}, and say so in archgen.toml:", entry
