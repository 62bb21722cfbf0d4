"""The database that the options and the configuration together select."""

from argparse import Namespace
from collections.abc import Callable

from ..config.settings import Config, load_config
from ..database.build import load_database
from ..database.database import Database
from ..files import Input, read_input


def overlays(args: Namespace, config: Config) -> list[Input]:
    return [read_input(path) for path in (*config.data, *args.data)]


def database(args: Namespace, warn: Callable[[str], None] | None = None) -> Database:
    """A check passes `warn`, to hear of overlays that are not found or contradict our facts."""
    config = load_config(args.config)
    if warn:
        for note in config.notes:
            warn(note)
    return load_database(overlays(args, config), warn)
