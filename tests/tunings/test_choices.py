"""C++, Python and the command against a table that was worked out from the GPUs' data sheets."""

import pytest
from support.compilers import host_program, run
from support.facts import ARCHITECTURES, number

import archgen

# attention<128> needs 192 KiB and wgmma; 128 KiB and cp.async; (an sm_75); 40 KiB; 48 KiB.
# For each image, its choice with many queries on each GPU that can load it. 130 is unknown.
FITS_128_KIB = "80 87 90 100 101 103 107 110"
HOLDS_LESS = "86 88 89 120 121 130"
ATTENTION = {
    "sm_52": {4: "52 53 60 61 62 70 72 75 " + FITS_128_KIB + " " + HOLDS_LESS},
    "sm_75": {4: "75 " + FITS_128_KIB + " " + HOLDS_LESS},
    "sm_80": {1: FITS_128_KIB, 4: HOLDS_LESS},
    "sm_89": {1: "90 100 101 103 107 110", 4: "89 120 121 130"},
    "sm_90": {1: "90 100 101 103 107 110", 4: "120 121 130"},
    "sm_90a": {0: "90"},
    "sm_100f": {1: "100 103 107"},
    "sm_101a": {1: "101 110"},
    "sm_103a": {1: "103"},
    "sm_120f": {4: "120 121"},
    "sm_130": {4: "130"},
}
# copy needs tcgen05 and 200 KiB; TMA and 2,048 threads on an SM; 4 blocks of 20 KiB and Ampere.
COPY = {
    "sm_52": {2: "80 86 87 88 89 90 100 101 103 107 110 120 121"},
    "sm_90": {1: "90 100 103", 2: "101 107 110 120 121"},
    "sm_90a": {1: "90"},
    "sm_100f": {0: "100 103 107"},
    "sm_110a": {0: "110"},
    "sm_120a": {2: "120"},
    "sm_130": {},
}
GPUS = [*map(number, ARCHITECTURES), 130]


def pairs(table):
    for image, choices in table.items():
        by_gpu = {int(gpu): choice for choice, gpus in choices.items() for gpu in gpus.split()}
        yield from ((image, gpu, by_gpu.get(gpu)) for gpu in GPUS)


def in_cpp(image):
    variant = image[-1] if image[-1] in "af" else "plain"
    return f"Target{{{number(image)}, Variant::{variant}}}"


def holds(project, headers, claims):
    source = '#include "tunings.h"\nusing namespace archgen;\nusing namespace tunings;\n'
    source += "".join(f"static_assert({claim});\n" for claim in claims) + "int main() {}"
    return run(host_program(project, source, headers, "-std=c++17", "-nostdinc", "-Wshadow")) == ""


@pytest.mark.compiler
def test_cpp(project, headers):
    claims = [
        f"choice_index<{name}>(arch({gpu}), {in_cpp(image)}{sizes}) == {-1 if it is None else it}"
        for name, sizes, table in (("attention<128>", ", {100}", ATTENTION), ("copy", "", COPY))
        for image, gpu, it in pairs(table)
    ]
    assert holds(project, headers, claims)


def test_python(overlay):
    database = archgen.load(overlay)
    attention = {"keys": {"head_dim": 128}, "sizes": {"queries": 100}}
    for name, given, table in (("attention", attention, ATTENTION), ("copy", {}, COPY)):
        for image, gpu, expected in pairs(table):
            chosen = archgen.choose(name, gpu, image=image, database=database, **given)
            assert (chosen and chosen["index"]) == expected, (name, image, gpu)


@pytest.mark.parametrize(("name", "table"), [("attention", ATTENTION), ("copy", COPY)])
def test_the_command(cli, overlay, name, table):
    for image in table:
        asked = ("tunings", name, "--targets", f"{image[3:]}-virtual", "--require=13.0", "--json")
        rows = cli(*asked, "--data", overlay, status=None).json()
        found = {
            number(row["gpu"]): row["choice"]
            for row in rows
            if row["keys"].get("head_dim", 128) == 128
            and row["sizes"].get("queries", {"max": None})["max"] is None
        }
        assert found == {gpu: choice for _, gpu, choice in pairs({image: table[image]})}, image


def test_an_sm_80_cubin_on_sm_86(cli, overlay):
    rows = cli("tunings", "attention", "--targets=8.0", "--json", "--data", overlay).json()
    common = {"tuning": "attention", "keys": {"head_dim": 128}, "gpu": "sm_86", "image": "sm_80"}
    assert [row for row in rows if row.items() >= common.items()] == [
        common | {"sizes": {"queries": {"min": 0, "max": 16}}, "choice": 3},
        common | {"sizes": {"queries": {"min": 17, "max": None}}, "choice": 4},
    ]
    assert [(x["image"], x["choice"]) for x in rows if x["gpu"] == "sm_90"] == [(None, None)] * 2


# dtype, causal, m, n, and the choice on an sm_89.
GEMM = [
    ("fp8", False, 64, 1281, 0),
    ("fp8", False, 65, 1281, None),
    ("fp8", False, 0, 1280, None),
    ("fp8", True, 64, 1281, None),
    ("half", True, 1 << 40, 1, 1),
]


@pytest.mark.compiler
def test_names_booleans_and_two_sizes(project, headers, overlay):
    claims = []
    for dtype, causal, m, n, expected in GEMM:
        given = {"keys": {"dtype": dtype, "causal": causal}, "sizes": {"m": m, "n": n}}
        chosen = archgen.choose("gemm", (8, 9), database=archgen.load(overlay), **given)
        assert (chosen and chosen["index"]) == expected
        tuning = f"gemm<gemm_dtype::{dtype}, {str(causal).lower()}>"
        index = -1 if expected is None else expected
        claims.append(f"choice_index<{tuning}>(arch(89), {{89}}, {{{m}ULL, {n}}}) == {index}")
    assert holds(project, headers, claims)


def test_choose_gives_what_the_type_has(overlay):
    given = {"keys": {"head_dim": 64}, "sizes": {"queries": 1}, "database": archgen.load(overlay)}
    values = {"tile_m": 128, "tile_n": 128, "stages": 3, "warps": 12}
    demands = {"threads": 384, "shared_memory": 98304, "blocks": 1}
    assert (
        archgen.choose("attention", "H100", **given)
        == {"index": 0, "head_dim": 64} | values | demands
    )
    assert archgen.choose("attention", "H100", cuda="11.8", **given)["index"] == 1


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("atention", {}, 'did you mean "attention"'),
        ("attention", {"sizes": {"queries": 1}}, "keys must give head_dim"),
        ("attention", {"keys": {"head_dim": 96}}, "one of 64, 128"),
        ("attention", {"keys": {"head_dim": 64}, "sizes": {"query": 1}}, 'did you mean "queries"'),
        ("attention", {"keys": [64]}, "keys must be a mapping"),
        ("copy", {"image": "sm_80a"}, 'no "a" variant'),
    ],
)
def test_choose_refuses(overlay, name, given, message):
    with pytest.raises(archgen.ArchgenError, match=message):
        archgen.choose(name, 90, database=archgen.load(overlay), **given)


@pytest.mark.parametrize(
    ("name", "targets", "required", "said"),
    [
        ("attention", "7.5;8.0+PTX", "T4;A10;Orin;13.0", ""),
        ("attention", "8.0", "A100;H100", "sm_90 gets no image; add 9.0"),
        ("attention", "8.0", "Orin", "sm_87 gets only the disputed sm_80"),
        ("copy", "7.5", "T4", "choice 1: the image lacks tma\n  choice 2: it is for other GPUs"),
        (
            "gemm",
            "8.9",
            "8.9",
            "(dtype fp8, causal false): no choice for sm_89 with the image sm_89",
        ),
    ],
)
def test_require(cli, overlay, name, targets, required, said):
    asked = ("tunings", name, "--targets", targets, "--require", required, "--data", overlay)
    result = cli(*asked, status=1 if said else 0)
    assert said in result.err
    assert "causal true): no" not in result.err


def test_no_tunings_is_no_pass(cli):
    assert "there are no tunings" in cli("tunings", "--targets=9.0", status=2).err


@pytest.mark.parametrize(
    ("gpu", "cuda", "needs", "expected"),
    [
        ((9, 0), "12.9", (), "sm_90a"),
        ((9, 0), "11.8", (), "sm_90"),
        ((8, 6), "13.0", "cp_async", "sm_86"),
        ((8, 6), "13.0", "tma", None),
        ((12, 1), "12.9", (), "sm_121a"),
        ((12, 1), "12.8", (), "sm_120"),
        ((10, 7), "13.0", "tcgen05", "sm_103f"),
        ((10, 0), "12.4", (), "compute_90"),
        ((10, 0), "12.4", "wgmma", None),
        ((13, 0), "13.5", "tma", "compute_121"),
        ((13, 0), "14.0", (), "sm_130"),
        ((7, 0), "13.0", (), None),
    ],
)
def test_best_target(gpu, cuda, needs, expected):
    assert archgen.best_target(gpu, cuda=cuda, needs=needs) == expected
