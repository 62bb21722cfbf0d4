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
    return load_database(overlays(args, load_config(args.config)), warn)
