"""The outputs that `render` and `check` work on."""

from argparse import Namespace
from pathlib import Path

from ..config.settings import Config, Output, Settings, check_settings, load_config
from ..database.build import load_database
from ..errors import ArchgenError, Place
from ..files import display
from ..generate.plan import Plan, make_plan
from ..generate.render import Renderer
from ..tunings.mistakes import warnings_about
from .printing import tell
from .project import overlays

NAMING_OPTIONS = ("preset", "prefix", "namespace")


def selected_plan(args: Namespace) -> Plan:
    config = load_config(args.config)
    outputs = selected_outputs(args, config)
    database = load_database(overlays(args, config), tell)
    for warning in (*config.notes, *warnings_about(database)):
        tell(warning)
    renderer = Renderer(database, config.templates)
    return make_plan(renderer, outputs, config.outputs if args.out else (), tell)


def selected_outputs(args: Namespace, config: Config) -> tuple[Output, ...]:
    named = {
        name: getattr(args, name) for name in NAMING_OPTIONS if getattr(args, name) is not None
    }
    if args.out:
        output = Output(Path(args.out), Settings(**named), lambda name: Place(f"--{name}"))
        return (check_settings(output),)
    if named or args.out is not None:
        raise ArchgenError(f"--{next(iter(named), 'out')} needs a directory: pass --out DIR")
    if config.path is None:
        raise ArchgenError("no archgen.toml here or above; write one, or pass --out DIR")
    if not config.outputs:
        place = Place(display(config.path), 1)
        raise ArchgenError("it has no [[output]]; add one, or pass --out DIR", place)
    return config.outputs
