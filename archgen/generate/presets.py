"""A preset: the files that it writes and its default names."""

from functools import cache
from typing import Any, NamedTuple

import yaml

from .. import paths
from ..config.settings import Output
from ..documents.yaml_tree import LOADER
from ..errors import ArchgenError, unknown

DEFAULT = "default"
_DIRECTORY = paths.TEMPLATES / "presets"


class Preset(NamedTuple):
    name: str
    files: dict[str, str]  # path to write -> template
    defaults: dict[str, str]  # the settings that this preset takes
    options: dict[str, Any]


@cache
def _presets() -> dict[str, Preset]:
    manifests = {
        path.stem: yaml.load(path.read_bytes(), LOADER)
        for path in sorted(_DIRECTORY.glob("*.yaml"))
    }
    presets = {}
    for name, manifest in manifests.items():
        base = manifests.get(manifest.get("like"), {})
        parts = (base.get(part, {}) | manifest.get(part, {}) for part in Preset._fields[1:])
        presets[name] = Preset(name, *parts)
    return presets


def preset_templates() -> set[str]:
    """The templates that only a named preset uses."""
    named = (preset for name, preset in _presets().items() if name != DEFAULT)
    return {template for preset in named for template in preset.files.values()}


def preset_of(output: Output) -> Preset:
    name = (output.settings.preset or DEFAULT).lower()
    if name not in _presets():
        raise ArchgenError(unknown("preset", name, _presets()), output.place_of("preset"))
    return _presets()[name]


def names_for(output: Output, preset: Preset) -> dict[str, str]:
    """The output's prefix, namespace and unknown_arch, with the defaults filled in."""
    names = _presets()[DEFAULT].defaults | preset.defaults
    for setting in names:
        if (value := getattr(output.settings, setting)) is None:
            continue
        if setting not in preset.defaults:
            raise ArchgenError(
                f"the {preset.name} preset has no {setting} to set; leave it out",
                output.place_of(setting),
            )
        names[setting] = value
    return names
