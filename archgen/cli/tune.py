"""`archgen tune`"""

import signal
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..config.settings import Config, load_config
from ..database.build import load_database
from ..database.database import Database
from ..database.schema import read_overlay
from ..errors import ArchgenError, plural
from ..files import Input, display, read_input, write_files
from ..generate import sync
from ..generate.plan import Plan, make_plan
from ..generate.render import Renderer
from ..programs import checked_timeout
from ..tune.building import Builder
from ..tune.fitting import fitted_rows
from ..tune.measuring import Measurement
from ..tune.results import Result, as_markdown, as_overlay, written_into
from ..tune.survey import survey
from ..tune.timings import Timings
from ..tune.timings_file import as_csv, read_timings
from ..tunings.candidates import all_candidates
from ..tunings.choosing import tuning_named
from ..tunings.fit import Fit
from ..tunings.table import tables_of
from . import plot, project
from .outputs import selected_outputs
from .printing import tell


def run(args: Namespace) -> int:
    _check_options(args)
    config = load_config(args.config)
    database = _database(project.overlays(args, config), args.name)
    if args.write:
        read_overlay(_destination(args))  # a fault in it should not waste a long run
    if args.source:
        table = tables_of(database)[args.name]
        _deliver(args, read_timings(args.source, database, table, tell))
        if args.write:
            tell("run `archgen render`, and rebuild")
        return 0
    with _signals_as_interruptions():
        return _measure(args, config, database)


def _check_options(args: Namespace) -> None:
    if args.source and (args.build or args.program or args.timings):
        raise ArchgenError("--from measures nothing; leave out --build, --timings and the program")
    if not args.source and not (args.build and args.program):
        raise ArchgenError(
            f"tune needs a build and a program, as in: archgen tune {args.name} "
            f'--build "make bench" -- ./bench; or a file of timings, with --from'
        )
    if args.max_kernels < 1:
        raise ArchgenError(f"--max-kernels must be at least 1, not {args.max_kernels}")
    checked_timeout(args.timeout)
    if args.plot:
        plot.new_figure(args.plot.suffix)


def _database(overlays: Sequence[Input], name: str) -> Database:
    """Without the tuning's measured tables if it has changed too much for them."""
    try:
        database = load_database(overlays)
        tables_of(database)
    except ArchgenError as error:
        try:
            database = load_database([*overlays, _without_tables(name)])
            tables_of(database)
        except ArchgenError:
            raise error from None
        tell(f"note: leaving out the tables that were measured for {name}, as one has a fault:")
        tell(str(error).splitlines()[0])
    tuning_named(database, name)
    return database


def _without_tables(name: str) -> Input:
    return Input("archgen tune", f"measured: {{{name}: null}}".encode())


def _measure(args: Namespace, config: Config, database: Database) -> int:
    table = tables_of(database)[args.name]
    # The device is not known yet, but too large a search should be refused before any build.
    all_candidates(table, next(iter(database.architectures.values())))
    ordinary = _plan(args, config, database)
    if not any(f"struct {args.name}_table_ " in text for text in ordinary.files.values()):
        raise ArchgenError(f'no output has tunings/{args.name}.h; add it to an output\'s "files"')
    sync.apply(ordinary, tell, force=False, prune=False)

    def write_headers(measuring: Database) -> None:
        sync.apply(_plan(args, config, measuring), tell, force=False, prune=False)

    builder = Builder(database, table.tuning, args.build, write_headers, tell)
    try:
        fit = Fit(database.runtimes)
        found = survey(args.program, builder.build([]), table, fit, args.timeout, tell)
        candidates = all_candidates(table, found.timings.gpu)
        measurement = Measurement(found, args.program, tell)
        try:
            measurement.run(builder, candidates, args.max_kernels)
        except KeyboardInterrupt:
            _keep_after_an_interruption(args, found.timings)
            raise
        try:
            _deliver(args, [found.timings])
        finally:  # a path that cannot be written must not cost the other result
            if args.timings:
                write_files({args.timings: as_csv(found.timings)})
                tell(f"wrote {display(args.timings)}")
    finally:
        _restore_headers(args, ordinary)
    return 1 if measurement.hand_written_failed else 0


def _plan(args: Namespace, config: Config, database: Database) -> Plan:
    renderer = Renderer(database, config.templates)
    others = config.outputs if args.out else ()
    return make_plan(renderer, selected_outputs(args, config), others, lambda note: None)


def _restore_headers(args: Namespace, as_before: Plan) -> None:
    """Renders from the overlays as they now stand, which may have the new table."""
    try:
        config = load_config(args.config)
        plan = _plan(args, config, load_database(project.overlays(args, config)))
    except ArchgenError as error:
        tell(f"{error}\nonce that is fixed, run `archgen render`")
        plan = as_before
    sync.apply(plan, tell, force=False, prune=False)
    tell(f"rendered the ordinary header of {args.name} again; rebuild your program")


def _keep_after_an_interruption(args: Namespace, timings: Timings) -> None:
    if not timings.microseconds:
        return
    path = args.timings
    if path is None:
        prefix = f"{args.name}-timings-"
        with tempfile.NamedTemporaryFile(
            prefix=prefix, suffix=".csv", dir=".", delete=False
        ) as new:
            path = Path(new.name)
    write_files({path: as_csv(timings)})
    tell(
        f"interrupted; {display(path)} has the timings of "
        f"{plural(len(timings.candidates), 'candidate')}, and --from fits a table to them"
    )


@contextmanager
def _signals_as_interruptions() -> Iterator[None]:
    """A job that is cancelled, or whose terminal closes, then ends as it does after Ctrl-C."""
    signals = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    usual = [each for each in signals if signal.getsignal(each) == signal.SIG_DFL]  # not nohup's
    for each in usual:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in usual:
            signal.signal(each, signal.SIG_DFL)


def _deliver(args: Namespace, devices: Sequence[Timings]) -> None:
    results = [Result(each, fitted_rows(each, args.max_kernels)) for each in devices]
    # Without --write, stdout is the overlay and nothing else.
    (print if args.write else tell)("\n".join(map(as_markdown, results)))
    if args.write:
        try:
            _write(args, results)
        except ArchgenError:
            print(as_overlay(results), end="")  # or the measurement would be lost
            raise
    else:
        print(as_overlay(results), end="")
    if args.plot:
        write_files({args.plot: plot.draw_timings(results, args.plot.suffix)})
        tell(f"wrote {display(args.plot)}")


def _destination(args: Namespace) -> Input:
    return read_input(args.write) if args.write.exists() else Input(display(args.write), b"")


def _write(args: Namespace, results: Sequence[Result]) -> None:
    overlay = _destination(args)
    for result in results:
        overlay = overlay._replace(data=written_into(overlay, result))
    read_overlay(overlay)
    path = args.write.resolve()
    write_files({path: overlay.data})
    is_listed = path in (each.resolve() for each in (*load_config(args.config).data, *args.data))
    hint = "" if is_listed else '; list it under "data" in archgen.toml, or pass it with --data'
    tell(f"wrote {overlay.name}{hint}")
