"""`archgen add`"""

import re
from argparse import Namespace

from ..config.settings import load_config
from ..database.build import load_database
from ..errors import ArchgenError, quoted
from ..files import Input, display, read_input, write_files
from ..vendors.amd.clang import open_clang
from ..vendors.amd.facts import GFX_PATTERN
from ..vendors.nvidia.facts import Database
from ..vendors.nvidia.ptxas import open_ptxas
from ..vendors.nvidia.targets import Target
from ..verify.amd import measure_amd_entry
from ..verify.measure import Entry, measure_entry
from ..verify.overlay_text import as_overlay, inserted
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
        (changed.amd if changed.amd.is_meant_by(entry.target) else changed).lookup(entry.target)
        write_files({destination: new.data})
        hint = "" if is_listed else '; list it under "data" in archgen.toml, or pass it with --data'
        tell(f"added {entry.target} to {new.name}{hint}")
    print(text, end="")
    return 0


def _measure(database: Database, args: Namespace) -> Entry:
    if not database.amd.is_meant_by(args.target):
        target, like = Target.parse(args.target), database.lookup(args.like).architecture
        return measure_entry(
            database, open_ptxas(args.ptxas, args.timeout), target, like, args.name
        )
    gfx, similar = args.target.strip().lower(), database.amd.lookup(args.like)
    if not re.fullmatch(GFX_PATTERN, gfx):
        raise ArchgenError(f"{quoted(gfx)} is not one GPU's target; write gfx and its number alone")
    if args.clang is None:
        raise ArchgenError("an AMD target is measured by clang; pass --clang PATH")
    clang = open_clang(args.clang, args.timeout)
    return measure_amd_entry(database.amd, clang, gfx, similar, args.name)
