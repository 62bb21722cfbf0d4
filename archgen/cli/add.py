"""`archgen add`"""

from argparse import Namespace

from ..config.settings import load_config
from ..database.build import load_database
from ..database.database import Database
from ..errors import ArchgenError
from ..files import Input, display, read_input, write_files
from ..verify.new_entry import Entry, as_overlay, inserted, measure_entry
from . import project
from .printing import tell


def run(args: Namespace) -> int:
    config = load_config(args.config)
    overlays = project.overlays(args, config)
    paths = [path.resolve() for path in (*config.data, *args.data)]
    destination = args.write and args.write.resolve()
    is_listed = destination in paths
    if destination and not is_listed:
        empty = Input(display(destination), b"")
        overlays.append(read_input(destination) if destination.exists() else empty)
        paths.append(destination)

    entry = _measure(load_database(overlays), args)
    text = as_overlay(entry)
    load_database([*overlays, Input("the measured overlay", text.encode())])

    if destination:
        old = overlays[paths.index(destination)]
        new = Input(old.name, inserted(entry, old))
        # Nothing is written unless the file, as changed, loads in its place and has the entry.
        pairs = zip(paths, overlays, strict=True)
        changed = load_database(new if path == destination else each for path, each in pairs)
        changed.lookup(entry.target)
        write_files({destination: new.data})
        hint = "" if is_listed else '; list it under "data" in archgen.toml, or pass it with --data'
        tell(f"added {entry.target} to {new.name}{hint}")
    print(text, end="")
    return 0


def _measure(database: Database, args: Namespace) -> Entry:
    vendor = database.vendor_of(args.target)
    if vendor.compiler is None:
        raise ArchgenError(f"archgen has no compiler for {vendor.name}; write the overlay by hand")
    target = vendor.compiler.parse_new_target(args.target)
    like = vendor.lookup(args.like).architecture
    compiler = vendor.compiler(vendor, getattr(args, vendor.compiler.name), args.timeout)
    return measure_entry(vendor, compiler, target, like, args.name)
