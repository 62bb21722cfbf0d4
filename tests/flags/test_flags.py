"""Architecture lists: from the command, the API and CMake alike, and through real compilers."""

import re
import shlex
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compilers import (
    CUDA,
    SCRIPTS,
    attempt,
    clang,
    gencode,
    images,
    nvcc,
    planned_images,
    ptxas,
    run,
)
from support.facts import FEATURES, GENERATED, SM_130, TARGETS, features_of, table, targets_of

import archgen

# list, toolkit, supported list, needed feature, answer
CASES = [(*list(row.values())[:3], "", row["expect"]) for row in table("flags")] + [
    ("sm_80 compute_90", "13.0", "", "", "S80 P90"),
    ("SM_90A,9.0+ptx\n75-Real", "13.0.88", "", "", "S75 S90 P90 S90a"),
    (
        "-gencode arch=compute_80,code=[sm_80,compute_80] -arch=sm_90",
        "13",
        "",
        "",
        "S80 P80 S90 P90",
    ),
    ('--generate-code=arch=compute_90a,code="sm_90a"', "12.9", "", "", "S90a"),
    ("-arch=sm_90a", "12.9", "", "", "P90 S90a P90a"),
    ("-arch=sm_80 --gpu-architecture compute_100f", "13.0", "", "", "P100 P100f"),
    ("-gencode arch=compute_80,code=sm_80 sm_86 9.0", "13.0", "", "", "S80 S86 S90"),
    ("-gencode code=sm_80,arch=compute_80", "13.0", "", "", "S80"),
    ("-gencode arch=compute_80 -gencode arch=compute_90,code=sm_90", "13.0", "", "", "error"),
    ("9.0;-gencode;arch=compute_80", "13.0", "", "", "error"),
    ("8.7", "12.9", "8.0+PTX", "", "P80"),
    ("8.6;8.7", "12.9", "8.0+PTX", "", "S80 P80"),
    ("8.9", "12.9", "7.5+PTX;8.7", "", "P75"),
    ("37-virtual;Kepler;8.0", "11.8", "", "", "S35 P35 P37 S80"),
    ("3.7;8.0", "11.8", "", "cp_async", "S80"),
    ("3.5;8.0", "12.0", "", "", "error"),
    ("9.0;13.0+PTX;13.0a", "14.0", "", "", "S90 S130 P130 S130a"),
    ("12.2;13.0", "14.0", "9.0+PTX;12.0", "", "P90 S120"),
    ("8.0;13.0", "14.0", "", "tma", "S130"),
    ("13.0", "14.0", "", "wgmma", "none"),
    ("13.0", "13.0", "", "", "error"),
    ("900", "14.0", "", "", "error"),
    ("8;9.0", "13.0", "", "", "error"),
    ("10", "13.0", "", "", "error"),
    ("Common", "13.0", "", "", "error"),
    ("--offload-arch=sm_89", "12.9", "", "", "S89"),
    ("100;100f-virtual", "13.0", "", "", "S100 P100 P100f"),
    ("Rubin", "13.5", "", "", "S107 P107"),
    ("Blackwell+Tegra", "12.9", "", "", "S101"),
    ("9.0+PTX", "12.9", "9.0;9.0a", "", "P90 S90a"),
    ("10.0+PTX", "12.9", "10.0f;10.0a", "", "S100a P100f"),
    ("9.0a", "12.9", "8.0;9.0", "", "S90"),
    ("8.9", "12.9", "8.0;8.7", "", "S80"),
    ("12.0", "12.9", "8.0+PTX", "", "P80"),
    ("10.0;10.3", "12.9", "10.0a", "", "S100a"),
    ("10.1", "12.9", "10.0f", "", "none"),
    ("10.0", "13.5", "10.3f", "", "none"),
    ("10.0f", "13.5", "10.0a;10.3a", "", "S100a S103a"),
    ("10.0;12.1", "13.5", "10.0;10.0f;10.1a;12.0f", "", "S100f S120f"),
    ("8.0;9.0;10.0;12.0", "13.0", "", "wgmma", "S90a"),
    ("8.0;9.0;10.0a", "13.0", "", "tma", "S90 S100a"),
    ("10.0;10.3;12.0", "13.0", "", "tcgen05", "S100f S103f"),
    ("10.0", "12.8", "", "tcgen05", "S100a"),
    ("8.9;9.0", "12.0", "", "cvt_fp8", "S90"),
    ("8.9", "12.1", "", "mma_fp8", "none"),
    ("9.0", "13.0", "", "wgma", "error"),
    ("9.0", "13.0", "9.1", "", "error"),
    (" ;", "13.0", "", "", "error"),
    ("Amper", "13.0", "", "", "error"),
    ("9.0", "latest", "", "", "error"),
]
# From torch/utils/cpp_extension.py of PyTorch 2.13.
PYTORCH_NAMES = {
    "Maxwell+Tegra": "5.3",
    "Maxwell": "5.0;5.2+PTX",
    "Pascal": "6.0;6.1+PTX",
    "Volta+Tegra": "7.2",
    "Volta": "7.0+PTX",
    "Turing": "7.5+PTX",
    "Ampere+Tegra": "8.7",
    "Ampere": "8.0;8.6+PTX",
    "Ada": "8.9+PTX",
    "Hopper": "9.0+PTX",
    "Blackwell+Tegra": "11.0",
    "Blackwell": "10.0;10.3;12.0;12.1+PTX",
}
NEW = {"14.0": ["sm_122", "sm_130", "sm_130a"]}
KERNEL = "__global__ void kernel() {}"


CAUSES = [
    r"CUDA \S+ does not have sm_\w+",
    r"sm_\w+ is not in the database",
    r"nvcc cannot build sm_\w+ and sm_\w+ in one call",
    r'unknown (architecture|feature) "[^"]*"',
    r'"\w+" is not a CUDA version',
    r"the (supported )?list is empty",
    r"needs one arch= and a code=",
    r"did you mean \d+\.0",
    r"native: .*no GPU",
]


class Refusal(NamedTuple):
    """Two refusals are equal only if they name the same cause."""

    cause: str


def refusal(message):
    message = re.sub(r".* variant, so there is no (\w+)", r"\1 is not in the database", message)
    found = re.search("|".join(CAUSES), " ".join(message.split()))
    assert found, message
    return Refusal("no GPU" if found[0].startswith("native") else found[0])


def promised(flags):
    if isinstance(flags, Refusal):
        return {"error"}
    found = re.findall(r"-gencode=arch=compute_(\w+),code=(sm|compute)_\1\b", " ".join(flags))
    assert len(found) == len(flags)
    return {("S" if kind == "sm" else "P") + target for target, kind in found} or {"none"}


def narrowing_options(supported, needs=""):
    given = {"supported": supported, "needs": needs}
    return [f"--{name}={value}" for name, value in given.items() if value]


def by_api(text, cuda, supported="", needs="", **options):
    try:
        narrowing = {"supported": supported or None, "needs": needs.split()}
        return list(archgen.arch_flags(text, cuda=cuda, **narrowing, **options).items)
    except archgen.ArchgenError as error:
        return refusal(str(error))


def run_cmake(write, text, cuda, supported="", needs="", more="", module=GENERATED):
    narrowing = f"SUPPORTED [[{supported}]]" if supported else ""
    if needs:
        narrowing += f" NEEDS {needs}"
    script = f"""include([[{module}/archgen.cmake]])
archgen_flags(flags ARCHITECTURES [=[{text}]=] CUDA {cuda} {narrowing} {more})
message("flags: ${{flags}}")"""
    return attempt(SCRIPTS / "cmake", "-P", write("script.cmake", script))


def by_cmake(*arguments, **options):
    result = run_cmake(*arguments, **options)
    if result.returncode:
        assert re.search(r"\(message\):\s+archgen: ", result.stdout), result.stdout
        return refusal(result.stdout.partition("(message):")[2])
    return re.findall(r"[^;\n]+", result.stdout.rpartition("flags: ")[2])


@pytest.mark.compiler
@pytest.mark.parametrize(("text", "cuda", "supported", "needs", "answer"), CASES)
def test_cases(cli, write, text, cuda, supported, needs, answer):
    expected = set(answer.split())
    options = narrowing_options(supported, needs)
    result = cli("flags", "--cuda", cuda, *options, text, status=2 if answer == "error" else 0)
    by_command = refusal(result.err) if result.status else result.out.split()
    assert promised(by_command) == expected
    assert result.err or answer not in ("error", "none")
    assert by_api(text, cuda, supported, needs) == by_command
    assert by_cmake(write, text, cuda, supported, needs) == by_command


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "cuda", "supported", "phrase"),
    [
        ("7.0", "13.0", "", "CUDA 9.0 to 12.9"),
        ("12.0", "12.6", "", "CUDA 12.8 and later"),
        ("10.1a", "13.0", "", "renamed sm_110a"),
        ("11.0", "12.9", "", "it was sm_101"),
        ("10", "13.0", "", "did you mean 10.0?"),
        ("8.7", "13.0", "8.0", "sm_87 relies on "),
        ("13.0", "14.0", "13.0", "sm_130 is not in the database, and is passed through"),
        ("10.0;10.0f", "13.0", "", "sm_100 and sm_100f in one call"),
        (";", "13.0", "", "the list is empty"),
        ("${x}Amper", "13.0", "", 'unknown architecture "${x}amper"'),
        ("7.5;8.0;10.0f", "13.0", "8.0;10.0a", "no code for sm_75, sm_103, sm_107:"),
    ],
)
def test_messages_name_the_cause(cli, write, text, cuda, supported, phrase):
    options = narrowing_options(supported)
    assert phrase in cli("flags", text, "--cuda", cuda, *options, status=0 if supported else 2).err
    assert phrase in " ".join(run_cmake(write, text, cuda, supported).stdout.split())


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("cmake", "80-real;86;90a-real;120-virtual"),
        ("torch", "8.0;8.6+PTX;9.0a;12.0+PTX"),
    ],
)
def test_other_formats(cli, style, expected):
    result = cli("flags", "8.0;86;9.0a;120-virtual", "--cuda", "13.0", "--format", style)
    assert result.out == expected + "\n"
    assert ("PTX alone" in result.err) == (style == "torch")


@pytest.mark.parametrize("name", PYTORCH_NAMES)
def test_names_expand_as_in_pytorch(name):
    cuda = "12.9" if PYTORCH_NAMES[name][0] in "567" else "13.5"
    assert str(archgen.arch_flags(name, cuda=cuda, format="torch")) == PYTORCH_NAMES[name]


def test_dropping_says_so_and_never_leaves_nothing(cli):
    result = cli("flags", "7.0;8.0", "--cuda", "13.0", "--drop-unsupported")
    assert (promised(result.out.split()), "sm_70" in result.err) == ({"S80"}, True)
    assert "nothing else" in cli("flags", "7.0", "--cuda=13.0", "--drop-unsupported", status=2).err


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "pointer"),
    [
        ("-gencode arch=compute_80,code=sm_86", "`archgen flags` reads"),
        ("-arch=compute_80 -code=sm_80", "`archgen flags LIST --format cmake` prints"),
        ("H100", "`archgen flags LIST --format cmake` prints"),
    ],
)
def test_cmake_refuses_what_only_the_command_reads(write, text, pointer):
    assert pointer in " ".join(run_cmake(write, text, "13.0").stdout.split())


@pytest.mark.compiler
def test_kepler_is_dropped_where_the_toolkit_lacks_it(write):
    ours = by_api("3.0;3.5;5.0;8.0", "12.9", drop_unsupported=True)
    assert promised(ours) == {"S50", "S80"}
    assert by_cmake(write, "3.0;3.5;5.0;8.0", "12.9", more="DROP_UNSUPPORTED") == ours


@pytest.mark.compiler
def test_the_old_targets_are_in_the_last_toolkit_that_we_say():
    for target in ("sm_35", "sm_37"):
        assert f"'{target}'" in run(ptxas("11.8"), "--help")
        assert f"'{target}'" not in run(ptxas("12.0"), "--help")
        assert by_api(target, "11.8") == [gencode(target)]
        assert by_api(target, "12.0") == Refusal(f"CUDA 12.0 does not have {target}")


@pytest.mark.compiler
def test_native_and_the_default_toolkit(cli, write, project, monkeypatch):
    nvcc()  # which archgen must find with nothing on PATH
    monkeypatch.setenv("PATH", str(project))
    monkeypatch.delenv("CUDA_HOME", raising=False)
    assert "no GPU" in cli("flags", "native", status=2).err
    assert by_cmake(write, "native", "13.5") == Refusal("no GPU")
    write("nvidia-smi", "#!/bin/sh\necho 'No devices were found'; exit 6", executable=True)
    assert "no GPU" in cli("flags", "native", status=2).err
    write("nvidia-smi", "#!/bin/sh\necho 10.7; echo 8.6; echo 8.6", executable=True)
    assert promised(cli("flags", "native").out.split()) == {"S86", "S107"}
    assert promised(by_cmake(write, "native", "13.5")) == {"S86", "S107"}


@pytest.mark.compiler
def test_a_new_architecture_reaches_the_build(cli, write, project):
    overlay = write("gpus.yaml", SM_130)
    cli("render", "--out", ".", "--data", overlay)
    database = archgen.load(overlay)
    for text, needs, expected in (("Example", "", "S130 P130"), ("13.0", "tcgen05", "S130a")):
        assert promised(by_api(text, "14.0", "", needs, database=database)) == set(expected.split())
        assert promised(by_cmake(write, text, "14.0", "", needs, module=project)) == set(
            expected.split()
        )


@pytest.mark.compiler
def test_all_leaves_out_an_architecture_that_names_no_toolkit(cli, write, project):
    overlay = write("gpus.yaml", SM_130.replace('cuda: {since: "14.0"}', ""))
    cli("render", "--out", ".", "--data", overlay)
    expected = by_api("all-major", "13.5")
    assert promised(expected) == {"S75", "S80", "S90", "S100", "S110", "S120", "P120"}
    assert by_api("all-major", "13.5", database=archgen.load(overlay)) == expected
    assert by_cmake(write, "all-major", "13.5", module=project) == expected


def words(targets):
    def spellings(target):
        bare = target[3:]
        dotted = re.sub(r"(\d[af]?)$", r".\1", bare)
        return [target, bare, dotted, dotted, f"{dotted}+PTX", f"{bare}-real", f"{bare}-virtual"]

    names = ["Ampere", "hopper+ptx", "Blackwell", "Blackwell+Tegra", "all", "ALL-MAJOR", "95"]
    names += ["3.5", "37-virtual", "2.0", "10"]
    return st.sampled_from([each for target in targets for each in spellings(target)] + names * 2)


@st.composite
def requests(draw):
    cuda = draw(st.sampled_from(["11.8", "12.0", "12.8", "12.9", "13.0", "13.5", "14.0"]))
    likely = st.one_of(*[words([*targets_of(cuda)[-20:], *NEW.get(cuda, [])])] * 5, words(TARGETS))
    text = draw(st.sampled_from("; ,")).join(draw(st.lists(likely, min_size=1, max_size=4)))
    supported = ";".join(draw(st.lists(likely, max_size=6)))
    return (
        text,
        cuda,
        supported,
        " ".join(draw(st.lists(st.sampled_from(list(FEATURES)), max_size=1))),
    )


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "expected"),
    [("9.0+PTX", {"S90a"}), ("9.0a+PTX", {"S90a", "P90a"}), ("90-virtual", {"P90a"})],
)
def test_narrowing_adds_no_ptx_that_no_gpu_would_use(cli, write, text, expected):
    result = cli("flags", text, "--needs=wgmma", "--cuda=13.0")
    assert promised(result.out.split()) == expected
    assert ("no PTX for sm_90a" in result.err) == ("P90a" not in expected)
    assert by_cmake(write, text, "13.0", needs="wgmma") == result.out.split()


@pytest.mark.compiler
def test_cmake_agrees_with_python(write):
    with_flags = []

    @settings(max_examples=300)
    @given(requests(), st.sampled_from(["nvcc", "clang", "cmake", "torch"]), st.booleans())
    def agree(asked, style, drop):
        more = f"FORMAT {style} DROP_UNSUPPORTED" if drop else f"FORMAT {style}"
        answer = by_api(*asked, format=style, drop_unsupported=drop)
        assert by_cmake(write, *asked, more) == answer
        if answer and not isinstance(answer, Refusal):
            with_flags.append(asked)

    agree()
    assert len(with_flags) > 100


@pytest.mark.parametrize("feature", FEATURES)
def test_needs_keeps_only_targets_with_the_feature(feature):
    chosen = {f"sm_{code[1:]}" for code in promised(by_api("all", "13.5", "", feature))}
    able = {target for target in targets_of("13.5") if feature in features_of(target)}
    assert chosen <= able
    assert {each.rstrip("af") for each in chosen} == {each.rstrip("af") for each in able}


@pytest.mark.compiler
@pytest.mark.parametrize("cuda", ["12.9", "13.5"])
def test_nvcc_builds_exactly_the_promised_images(write, cuda):
    everything = ";".join(target[3:] for target in targets_of(cuda) if target[-1] != "f")
    families = ";".join(target[3:] for target in targets_of(cuda) if target[-1] in "af")
    asked = [(text, cuda, *narrowing) for text, meant, *narrowing, _ in CASES if meant not in NEW]
    answers = [by_api(*each) for each in [*asked, (everything, cuda), (families, cuda)]]
    flag_sets = {tuple(each) for each in answers if each and not isinstance(each, Refusal)}
    assert len(flag_sets) > 20
    for flags in sorted(flag_sets):
        assert planned_images(cuda, *flags) == promised(flags)


@pytest.mark.compiler
@pytest.mark.parametrize("cuda", ["12.9", "13.5"])
@pytest.mark.parametrize("word", ["all", "all-major"])
def test_all_is_nvccs_own(write, cuda, word):
    assert promised(by_api(word, cuda)) == planned_images(cuda, f"-arch={word}")


@pytest.mark.compiler
def test_clang_embeds_exactly_the_promised_images(cli, write):
    flags = shlex.split(cli("flags", "8.0;8.6+PTX;9.0a", "--cuda=13.5", "--format=clang").out)
    source = write("k.cu", "__attribute__((device)) int variable = 1;")
    toolkit = ["-nocudainc", "-Wno-unknown-cuda-version", f"--cuda-path={CUDA}"]
    run(clang(), *toolkit, "--cuda-feature=+ptx90", *flags, "-c", source)
    assert images("k.o") == {"S80", "S86", "P86", "S90a"}
