"""Seeded command lines go to real compilers and to archgen, which must read them alike."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest
from support.compilers import WITHOUT_RUNTIME, clang, nvcc, run

from archgen.audit.compiler.commands import Commands
from archgen.audit.preprocessor.macros import Macro
from archgen.database.build import load_database

pytestmark = pytest.mark.compiler

SEEDS = range(40)
WATCHED = re.compile(r"M\d|__CUDACC_(RDC|DEBUG|EXTENDED_LAMBDA|RELAXED_CONSTEXPR)__|CUDA_API_PER.*")
SWITCHES = [
    *("-rdc=true", "-G", "--extended-lambda", "--expt-extended-lambda", "--expt-relaxed-constexpr"),
    *("-O3", "-lineinfo", "--default-stream=per-thread", "-Xptxas=-O2", "-Xcompiler=-fPIC"),
]
TARGETS = [
    [],
    ["-arch=sm_80"],
    ["-arch", "sm_90a"],
    ["--gpu-architecture=compute_80", "--gpu-code=sm_86,sm_89"],
    ["-arch=sm_80", "-arch=sm_89"],
    ["-gencode", "arch=compute_75,code=sm_75", "-gencode=arch=compute_100f,code=sm_103"],
    ["--generate-code=arch=compute_90,code=[sm_90,compute_90]", "-arch=sm_120"],
    ["-arch=all-major"],
]


class Words:
    """Makes up options, and the options files that they name."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.files = 0

    def spelled(self, short, long, value):
        joined = [[short + value]] if len(short) == 2 else []
        return self.random.choice(
            [*joined, [short, value], [f"{short}={value}"], [long, value], [f"{long}={value}"]]
        )

    def name(self):
        return f"M{self.random.randrange(6)}"

    def macro(self):
        return self.name() + self.random.choice(["", "=", "=0", "=7", "=a+b", "=x=y"])

    def folder(self, kind):
        path = Path(f"{kind}{self.random.randrange(5)}")
        path.mkdir(exist_ok=True)
        return str(self.random.choice([path, path.absolute()]))

    def listed(self, make):
        return ",".join(make() for _ in range(self.random.randint(1, 3)))

    def for_the_host(self):
        return self.random.choice([f"-D{self.macro()}", f"-I{self.folder('inc')}", "-Wall"])

    def options_file(self, depth):
        self.files += 1
        path = Path(f"options/{self.files}.rsp")
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.random.choice([" ", "\n"]).join(self.some(depth + 1)) + "\n")
        return str(path)

    def some(self, depth=0):
        kinds = [
            ("-D", "--define-macro", self.macro),
            ("-D", "--define-macro", self.macro),
            ("-U", "--undefine-macro", self.name),
            ("-I", "--include-path", lambda: self.folder("inc")),
            ("-isystem", "--system-include", lambda: self.folder("sys")),
            ("-Xcompiler", "--compiler-options", self.for_the_host),
        ]
        if depth < 2:
            kinds.append(("-optf", "--options-file", lambda: self.options_file(depth)))
        chosen = self.random.choices(kinds, k=self.random.randint(1, 8 >> depth))
        return [x for *names, make in chosen for x in self.spelled(*names, self.listed(make))]

    def command(self):
        source, language = self.random.choice(
            [("a.cu", []), ("a.cpp", self.spelled("-x", "--x", "cu"))]
        )
        language = ["-x", "cu"] if language == ["-xcu"] else language  # which nvcc refuses
        quoted = [f"-D{self.name()}={x}" for x in ("f(1\\,2)", '"a,b"', "1 + 2")]
        return [
            *self.some(),
            *self.random.sample(quoted, self.random.randint(0, 1)),
            *self.random.sample(SWITCHES, 2),
            *self.random.choice(TARGETS),
            *(*language, WITHOUT_RUNTIME, "-c", source),
        ]


def as_nvcc_reads(words):
    """Runs the preprocessor of one device pass, just as nvcc plans to."""
    plan = run(nvcc(), "-dryrun", *words)
    step = re.search(r"(?m)^#\$ (.*-D__CUDA_ARCH__=.* -E .*) -o \S+\s*$", plan)[1]
    output = run("sh", "-c", f"{step} -dM -v -w")
    defined = re.findall(r"(?m)^#define (\w+) ?(.*)", output)
    searched = re.findall(r"(?m)^ (\S*(?:inc|sys)\d)$", output)
    return (
        {name: body for name, body in defined if WATCHED.fullmatch(name)},
        [Path(each).absolute() for each in searched],
        {f"sm_{each}" for each in re.findall(r"cicc.* -arch compute_(\w+)", plan)},
    )


def our_build(words, **entry):
    Path("compile_commands.json").write_text(json.dumps([{"file": words[-1], **entry}]))
    commands = Commands(load_database(), [Path.cwd()], pytest.fail)
    (build,) = commands.builds_of(Path(words[-1]))
    return build


def as_we_read(build):
    macros = dict((*build.implied_macros, *build.macros))
    return (
        {x: y.body for x, y in macros.items() if isinstance(y, Macro) and WATCHED.fullmatch(x)},
        list(dict.fromkeys((*build.directories, *build.system_directories))),
        set(map(str, build.targets or ())),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_macros_include_paths_and_targets_are_nvccs(write, seed):
    words = Words(seed).command()
    write(words[-1], "")
    macros, directories, targets = as_nvcc_reads(words)
    assert targets
    if not re.search("-arch|-gencode|--g", " ".join(words)):
        targets = set()  # the project's list then applies, and not this toolkit's default
    command = [str(nvcc()), *words]
    for entry in ({"arguments": command}, {"command": shlex.join(command)}):
        assert as_we_read(our_build(words, **entry)) == (macros, directories, targets), words


@pytest.mark.parametrize("seed", range(12))
def test_targets_are_clangs(write, seed):
    chance = random.Random(seed)
    gpus = ["sm_75", "sm_80", "sm_90a", "sm_120"]
    words = chance.choice([["-xcuda"], ["-x", "cuda"], ["--language=cuda"]])
    for option in chance.choices(["offload-arch", "cuda-gpu-arch", "no-offload-arch"], k=5):
        named = chance.choice([*gpus, "all"] if option.startswith("no") else gpus)
        words.append(f"--{option}={named}")
    words += ["--offload-arch=sm_86,sm_89", "-nocudalib", "-nocudainc", "-c", "a.cpp"]
    write("a.cpp", "")
    expected = set(re.findall(r'"-target-cpu" "(sm_\w+)"', run(clang(), "-###", *words)))
    assert as_we_read(our_build(words, arguments=["clang++", *words]))[2] == expected
