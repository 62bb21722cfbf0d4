"""The files that `archgen tune` reads and writes, and its options."""

from pathlib import Path

import pytest
import yaml

TUNING = """# Ours.
tunings:
  work:
    sizes: [m]
    threads: 128
    choices: [{tile: 1, fast: false}]
    search: [{tile: 2, fast: [false, true]}]
"""
TIMES = """device,m,tile,fast,microseconds
NVIDIA H200,16,1,false,20.5
NVIDIA H200,16,2,true,10.25
NVIDIA H200,4096,1,false,1200.5
NVIDIA H200,4096,2,true,999.75
"""
TABLE = """NVIDIA H200:
      gpu: sm_90
      notes: 2 candidates at 2 sizes
      choices:
        - {when: {m: {min: 16, max: 4096}}, tile: 2, fast: true}
"""
OVERLAY = f"measured:\n  work:\n    {TABLE}"
GERMAN = TIMES.replace(",", ";").replace(".", ",")


@pytest.fixture
def tune(cli, write):
    write("archgen.toml", 'data = ["gpus.yaml", "tuned/*.yaml"]\n[[output]]\ndir = "gpu"\n')
    write("gpus.yaml", TUNING)

    def from_times(times=TIMES, *options, status=0):
        write("times.csv", times)
        return cli("tune", "work", "--from=times.csv", *options, status=status)

    return from_times


def test_the_overlay_and_the_table_for_a_pull_request(tune):
    result = tune()
    assert result.out == OVERLAY
    assert result.err.splitlines()[:5] == [
        "work on NVIDIA H200",
        "",
        "| m          | choice            | µs           | hand-written µs | gain  |",
        "| ---------- | ----------------- | ------------ | --------------- | ----- |",
        "| 16 to 4096 | tile 2, fast true | 10.2 to 1000 | 20.5 to 1200    | 1.55x |",
    ]


@pytest.mark.parametrize(
    "times",
    [
        "\ufeff" + TIMES.replace("\n", "\r\n"),
        TIMES.replace("\n", "\r"),
        TIMES.replace(",", "\t"),
        TIMES.replace(",", ", "),
        GERMAN,
        "sep=;\n" + GERMAN.replace("4096", "4.096").replace("1200", "1.200"),
        TIMES.replace("4096", '"4,096"').replace("1200.5", '"1,200.5"'),
        TIMES.replace("true", "TRUE").replace("false", "FALSE").replace(",16,", ",16.0,"),
        TIMES.replace("1200.5", "1.2005E+03"),
        "Timings,,,,\n,,,,\n" + TIMES.replace("device,m", "Device,M") + ",,,,\n\n",
        TIMES.replace("\n", ",,\n"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(TIMES.splitlines())),
        "\n".join(",".join(line.split(",")[::-1]) for line in TIMES.splitlines()),
        TIMES + TIMES,
    ],
)
def test_timings_as_they_are_saved(tune, times):
    clean = tune()
    assert tune(times) == clean


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ("", "times.csv:1: it has no heading"),
        (TIMES.splitlines()[0], "times.csv:1: it has no rows"),
        (TIMES.encode("utf-16"), "times.csv:1: this is not UTF-8"),
        (TIMES.replace(",fast,", ",quick,"), 'times.csv:1: the column "fast" is missing'),
        (TIMES.replace("tile,", "tile,tile,"), 'two columns are called "tile"'),
        (TIMES.replace("10.25", "10,25"), "times.csv:3: this row has 6 cells"),
        (TIMES.replace(",10.25", ""), "times.csv:3: this row has 4 cells"),
        (TIMES.replace("10.25", "nan"), 'times.csv:3: microseconds: "nan" is not a number'),
        (TIMES.replace("10.25", ""), 'times.csv:3: microseconds: "" is not a number'),
        (TIMES.replace("10.25", "0"), 'times.csv:3: microseconds: "0" is not a time'),
        (TIMES.replace("10.25", "-1.5"), "is not a time"),
        (TIMES.replace("16,2", "1.5,2"), 'times.csv:3: m: "1.5" is not a whole number'),
        (TIMES.replace("2,true,10", "2,maybe,10"), 'fast: "maybe" is not true or false'),
        (
            GERMAN.replace(",5\n", ",500\n").replace("5\n", "50\n").replace("1200", "12"),
            "ambiguous",
        ),
        (TIMES.replace("H200", "Z9"), 'times.csv:2: "NVIDIA Z9" names no product'),
        (TIMES.replace(",1,", ",7,").replace(",2,", ",8,"), "each row is not a candidate"),
        (
            TIMES.replace("4096,1,", "4096,2,"),
            "lacks the hand-written choice (tile 1, fast false) for m 4096",
        ),
        (
            TIMES + "".join(f"NVIDIA H200,{m},1,false,1\n" for m in range(1001)),
            "more than 1,000 combinations",
        ),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_bad_timings(tune, times, message):
    result = tune(times, "--write=tuned/h200.yaml", status=2)
    assert message in result.err and result.err.count("\n") == 1
    assert not Path("tuned").exists()


OTHER = "    NVIDIA L4: {gpu: sm_89, choices: []}  # the build machine\n"
RENTED = TABLE.replace(":", ":  # rented", 1)
OLD = """NVIDIA H200:  # rented
      gpu: sm_90
      choices:
        - {tile: 2, fast: false}
      notes: |
        Two
        lines
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", OVERLAY),
        ("# Nothing yet.", f"# Nothing yet.\n{OVERLAY}"),
        (TUNING, TUNING + OVERLAY),
        ("measured: null\n", OVERLAY),
        (f"---\n{TUNING}...\n", f"---\n{TUNING}{OVERLAY}...\n"),
        # The first device lends its table, so a new one goes last.
        (
            f"measured:\n  work:\n{OTHER}\n{TUNING}",
            f"measured:\n  work:\n{OTHER}    {TABLE}\n{TUNING}",
        ),
        (
            f"measured:\n  work:\n    # é\n    {OLD}\n    # Next.\n{OTHER}",
            f"measured:\n  work:\n    # é\n    {RENTED}\n    # Next.\n{OTHER}",
        ),
        (
            "measured:\r\n  work:\r\n    NVIDIA H200: {gpu: sm_90, choices: []}\r\n# End.\r\n",
            f"{OVERLAY}# End.\n".replace("\n", "\r\n"),
        ),
    ],
)
def test_write_changes_only_that_table(tune, write, before, after):
    path = write("result.yaml", before)
    for _ in range(2):
        assert 'list it under "data"' in tune(TIMES, "--write=result.yaml").err
        assert path.read_bytes().decode() == after


@pytest.mark.parametrize(
    "before",
    [
        "{}",
        "measured: {}",
        "measured: {work: {NVIDIA H200: null}}",
        '{"measured": {"work": {"NVIDIA H200": {"gpu": "sm_90", "choices": []}}}}',
    ],
)
def test_write_into_flow_style(tune, write, before):
    path = write("tuned/h200.yaml", f"{before}  # kept\n")
    assert "list it" not in tune(TIMES, "--write", path).err
    assert yaml.safe_load(path.read_text()) == yaml.safe_load(OVERLAY)
    assert path.read_text().endswith("  # kept\n")


def test_a_devices_name_stays_text(cli, tune):
    name = 'NVIDIA H200 */ "x": #y \\'
    tune(TIMES.replace("NVIDIA H200", name), "--write=tuned/h200.yaml")
    assert list(yaml.safe_load(Path("tuned/h200.yaml").read_text())["measured"]["work"]) == [name]
    cli("render")
    assert '"nvidia h200 x y"' in Path("gpu/tunings/work.h").read_text()


def test_a_broken_destination_is_refused_first(tune, write):
    path = write("result.yaml", "measured: [")
    assert "result.yaml:" in tune(TIMES, "--write", path, status=2).err
    assert path.read_text() == "measured: ["


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("work", "tune needs a build and a program"),
        ("work --build make", "tune needs a build and a program"),
        ("work -- ./bench", "tune needs a build and a program"),
        ("work --from t.csv -- ./bench", "--from measures nothing"),
        ("wrok --from t.csv", 'did you mean "work"?'),
        ("work --from t.csv --max-kernels 0", "at least 1"),
        ("work --build make --plot t.gif -- ./bench", '--plot cannot draw ".gif"'),
    ],
)
def test_bad_usage(cli, tune, arguments, message):
    assert message in cli("tune", *arguments.split(), status=2).err
    assert not Path("gpu").exists()


@pytest.mark.parametrize(
    ("count", "message"), [(40, "more than 1,000 candidates"), (400, "160,000 combinations")]
)
def test_too_large_a_search_is_refused_before_any_build(cli, tune, write, count, message):
    numbers = list(range(count))
    search = (
        f"defaults: {{unroll: 1}}\n    search: [{{tile: {numbers}, unroll: {numbers}, fast: true}}]"
    )
    write("gpus.yaml", TUNING.partition("search")[0] + search)
    assert message in cli("tune", "work", "--build=make", "--", "./bench", status=2).err
    assert not Path("gpu").exists()


def test_an_output_must_have_the_header(cli, tune, write):
    write("archgen.toml", 'data = ["gpus.yaml"]\n[[output]]\ndir = "gpu"\nfiles = ["arch.h"]\n')
    err = cli("tune", "work", "--build=make", "--", "./bench", status=2).err
    assert "no output has tunings/work.h" in err
