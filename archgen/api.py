"""The functions that `import archgen` offers. docs/python.md describes them."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from . import arguments as read
from .arguments import ListLike, PathLike, TargetLike, VersionLike
from .binaries.gates import Demands, driver_version
from .binaries.inspection import Inspection, inspect_files
from .config.settings import Output, Settings, check_settings
from .database.build import load_database
from .database.database import Database
from .errors import ArchgenError, unknown
from .files import read_input
from .generate.render import Renderer
from .model.flags import Flags, ListRequest
from .model.gpu import TargetInfo
from .model.occupancy import Kernel, Occupancy
from .model.tuning import Scalar
from .model.versions import Version
from .tunings import choosing
from .vendors.contents import Tools
from .vendors.registry import formats


def load(*overlays: PathLike | Iterable[PathLike]) -> Database:
    """Read the built-in database, and apply overlays to it.

    Args:
        overlays: YAML files, applied in order.

    Returns:
        A database to pass as `database=` to any other function.

    Raises:
        ArchgenError: A file cannot be read or is not a valid overlay. It names the line.
    """
    files = [path for each in overlays for path in read.paths("overlays", each)]
    return load_database(map(read_input, files))


@cache
def _built_in() -> Database:
    return load()


def _database(given: object) -> Database:
    if given is None:
        return _built_in()
    if not isinstance(given, Database):
        raise read.refuse("database", "what archgen.load() returns", given)
    return given


def lookup(target: TargetLike, *, database: Database | None = None) -> TargetInfo:
    """Look up the facts about one target.

    Args:
        target: Any spelling or product, such as "sm_90a", (9, 0), "gfx942" or "MI300X".
        database: From `load`; by default the built-in one.

    Returns:
        The target's features and toolkits, and its architecture's limits and macros.

    Raises:
        ArchgenError: The database has no such target.
    """
    database = _database(database)
    return database.with_default_macros(database.lookup(read.target("target", target)))


def arch_flags(
    architectures: ListLike,
    *,
    cuda: VersionLike | None = None,
    format: str | None = None,
    supported: ListLike | None = None,
    needs: str | Iterable[str] = (),
    drop_unsupported: bool = False,
    database: Database | None = None,
) -> Flags:
    """Turn an architecture list into compiler flags, as `archgen flags` does.

    Args:
        architectures: As PyTorch, CMake or nvcc spell it; one string, or several.
        cuda: The toolkit's version, such as "12.9"; by default that of the nvcc found.
        format: "nvcc", "clang", "cmake" or "torch"; by default nvcc's, or for AMD clang's.
        supported: The targets that the source file can be built for.
        needs: The features that the source file uses.
        drop_unsupported: Leave out targets that the toolkit lacks, with a note.
        database: From `load`; by default the built-in one.

    Returns:
        The flags and any notes. It is false if narrowing leaves nothing: skip the file then.

    Raises:
        ArchgenError: The list cannot be read, or asks for what the toolkit cannot build.
    """
    request = ListRequest(
        read.target_list("architectures", architectures),
        read.optional_text("format", format),
        read.version("cuda", cuda),
        None if supported is None else read.target_list("supported", supported),
        read.features("needs", needs),
        drop_unsupported,
    )
    if request.format not in (None, *formats()):
        raise ArchgenError(unknown("format", str(request.format), formats()))
    return _database(database).flags(request)


def kernel_occupancy(
    target: TargetLike,
    *,
    registers: int,
    threads: int | None = None,
    shared: int = 0,
    static_shared: int = 0,
    carveout: int | None = None,
    barriers: int = 1,
    sgprs: int = 0,
    warp_size: int | None = None,
    cu_mode: bool = False,
    database: Database | None = None,
) -> Occupancy:
    """Count the blocks of a kernel that one SM holds, by the driver's rules.

    Args:
        target: Any spelling, such as "sm_90" or "gfx942".
        registers: Per thread; for AMD, the kernel's `vgpr_count`.
        threads: Per block; by default the size with the most resident threads.
        shared: Dynamic shared memory in bytes, taken as opted in.
        static_shared: The bytes that the kernel declares.
        carveout: The preferred shared memory carve-out, in percent.
        barriers: The named barriers that the kernel uses, as `ptxas -v` counts them.
        sgprs: For AMD, the kernel's `sgpr_count`.
        warp_size: For AMD, 64 if the kernel was built with -mwavefrontsize64.
        cu_mode: For AMD, whether it was built with -mcumode.
        database: From `load`; by default the built-in one.

    Returns:
        The resident blocks and what limits them. A kernel that does not fit gets 0 and a reason.

    Raises:
        ArchgenError: The target is unknown, or a number is out of range.
    """
    database = _database(database)
    kernel = Kernel(
        read.number("registers", registers),
        read.number("static_shared", static_shared),
        carveout=read.optional_number("carveout", carveout),
        barriers=read.number("barriers", barriers),
        sgprs=read.number("sgprs", sgprs),
        warp_size=read.optional_number("warp_size", warp_size),
        cu_mode=cu_mode,
    )
    name = read.target("target", target)
    calculator = database.vendor_of(name).calculator(name, kernel)
    shared = read.number("shared", shared)
    if threads is None:
        return calculator.best(shared)
    return calculator.at(read.number("threads", threads), shared)


def best_target(
    gpu: TargetLike,
    *,
    cuda: VersionLike | None = None,
    needs: str | Iterable[str] = (),
    database: Database | None = None,
) -> str | None:
    """Say what a JIT compiler should build for one GPU.

    Args:
        gpu: Such as "sm_90", "H100", (12, 1) or "gfx942". It may be newer than the database.
        cuda: The JIT compiler's version; by default that of the nvcc found.
        needs: The features that the source uses.
        database: From `load`; by default the built-in one.

    Returns:
        The most specific cubin that runs there, such as "sm_90a"; failing that PTX, such as
        "compute_121". For AMD, the GPU's own target.
        None if nothing that runs there has the features.

    Raises:
        ArchgenError: The GPU or a feature is unknown, or no toolkit was named or found.
    """
    database, named = _database(database), read.target("gpu", gpu)
    vendor = database.vendor_of(named)
    own, foreign = vendor.own_and_foreign(read.features("needs", needs))
    image = database.runtime(vendor.name).best_image(named, read.version("cuda", cuda), own)
    return str(image) if image and not foreign else None


def choose(
    name: str,
    gpu: TargetLike,
    *,
    image: TargetLike | None = None,
    keys: Mapping[str, Scalar] | None = None,
    sizes: Mapping[str, int] | None = None,
    device: str | None = None,
    sms: int | None = None,
    cuda: VersionLike | None = None,
    database: Database | None = None,
) -> dict[str, Scalar] | None:
    """Pick a tuning's choice, as `dispatch` in tunings.h does.

    Args:
        name: The tuning.
        gpu: Such as "sm_90", (9, 0) or "gfx942". An unknown one gets the smallest known limits.
        image: The target that the code is built for; by default the GPU's most specific one.
        keys: A value for each of the tuning's keys.
        sizes: A number for each of its sizes.
        device: The driver's name for the device; by default `gpu`, if that is a product.
        sms: The device's number of SMs. A choice that asks for what is not given is skipped.
        cuda: The toolkit's version; by default the newest that has the image's target.
        database: From `load`, with the overlay that declares the tuning.

    Returns:
        What the choice's type has in C++: its values, the derived ones, the keys, "index",
        "threads", "shared_memory" and "blocks". None if no choice suits, or the GPU cannot load
        the image.

    Raises:
        ArchgenError: A name is unknown, a key or size is missing, or the tuning is wrong.
    """
    database = _database(database)
    named = read.target("gpu", gpu)
    vendor = database.vendor_of(named)
    built = None if image is None else read.target("image", image)
    loaded = database.runtime(vendor.name).loaded_on(named, built)
    numbers = {
        size: read.number(size, value) for size, value in read.mapping("sizes", sizes).items()
    }
    stated = read.version("cuda", cuda)
    return choosing.choose(
        database,
        read.text("name", name),
        loaded,
        choosing.device_of(
            read.optional_text("device", device) or vendor.products.as_device(named),
            read.optional_number("sms", sms),
        ),
        read.mapping("keys", keys),
        numbers,
        Version.parse(stated) if stated else None,
    )


def inspect(
    files: PathLike | Iterable[PathLike],
    *,
    require: ListLike | None = None,
    allow_missing: str | Iterable[str] = (),
    kernels: str | Iterable[str] | None = None,
    threads: int | None = None,
    max_stack: int | None = None,
    driver: VersionLike | None = None,
    database: Database | None = None,
) -> Inspection:
    """Look into built files, as `archgen inspect` does. Nothing is loaded or run.

    Args:
        files: Binaries, wheels or folders.
        require: The GPUs that must get every kernel, as an architecture list.
        allow_missing: Globs for the kernels that `require` does not ask for.
        kernels: Globs for the kernels whose resources are wanted, such as "*".
        threads: The block size for which to count resident blocks. With `require`, one must fit.
        max_stack: The most bytes of stack that one of those kernels may need.
        driver: The CUDA version of the oldest driver that the GPUs of `require` may have.
        database: From `load`; by default the built-in one.

    Returns:
        Each binary that holds GPU code, and a message for each requirement that is not met.

    Raises:
        ArchgenError: A file is damaged, none holds GPU code, or cuobjdump is missing or hangs.
    """
    demands = Demands(
        [] if require is None else [read.target_list("require", require)],
        read.texts("allow_missing", allow_missing),
        read.texts("kernels", kernels or ()),
        read.optional_number("threads", threads),
        read.optional_number("max_stack", max_stack),
        driver_version(read.version("driver", driver)),
    )
    paths = read.paths("files", files)
    return inspect_files(_database(database), paths, Tools(), demands)


def render_headers(
    *,
    preset: str | None = None,
    prefix: str | None = None,
    namespace: str | None = None,
    unknown_arch: str | None = None,
    files: PathLike | Iterable[PathLike] | None = None,
    templates: PathLike | Iterable[PathLike] | None = (),
    database: Database | None = None,
) -> dict[str, str]:
    """Render an output in memory, for a JIT compiler. Nothing is written.

    Args:
        preset: A well-known project's header, instead of the default ones.
        prefix: Starts each macro's name.
        namespace: The C++ namespace; "a::b" nests.
        unknown_arch: "warn", "error" or "ignore", for an architecture that the database lacks.
        files: Those to render; each brings the siblings that it includes.
        templates: Directories of your own templates.
        database: From `load`; by default the built-in one.

    Returns:
        The text of each file, by its path within the output directory. tunings.h holds every
        tuning itself, as NVRTC needs, unless `files` names a header in "tunings/".

    Raises:
        ArchgenError: A setting or a template is wrong.
    """
    settings = Settings(
        read.optional_text("preset", preset),
        read.optional_text("prefix", prefix),
        read.optional_text("namespace", namespace),
        read.optional_text("unknown_arch", unknown_arch),
        None if files is None else tuple(path.as_posix() for path in read.paths("files", files)),
    )
    renderer = Renderer(_database(database), read.paths("templates", templates or ()))
    is_split = not renderer.tuning_parts.keys().isdisjoint(settings.files or ())
    output = check_settings(Output(Path(), settings))
    return renderer.render(output, tunings_in_one_file=not is_split)
