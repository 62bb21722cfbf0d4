"""`archgen tune --from`: the tables that it fits."""

import csv
import random
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import pytest
import yaml
from support.facts import ROOT

import archgen

RECORDED = ROOT / "tests" / "data" / "timings"
SIZES = {"gemm": ["m"], "norm": ["rows", "columns"]}
H100 = "NVIDIA H100 80GB HBM3"
TUNING = """tunings:
  work:
    sizes: [m]
    threads: 128
    choices: [{tile: 1}]
    search: [{tile: [2, 3, 4, 5]}]
"""


def choices_in(overlay):
    (devices,) = yaml.safe_load(overlay)["measured"].values()
    (table,) = devices.values()
    return table["choices"]


@pytest.mark.parametrize(
    ("name", "starts"),
    [
        ("gemm", [0]),
        ("gemm", [1]),
        ("norm", [0, 0]),
        ("norm", [1, 1]),
        ("norm", [0, 1]),
        ("norm", [1, 0]),
    ],
)
def test_every_other_recorded_size(cli, write, name, starts):
    heading, *rows = csv.reader((RECORDED / f"{name}.csv").read_text().splitlines())
    end = 1 + len(SIZES[name])
    times = {}
    for row in rows:
        sizes, values = tuple(map(int, row[1:end])), tuple(map(int, row[end:-1]))
        times.setdefault(sizes, {})[values] = float(row[-1])
    axes = [sorted(set(x))[at::2] for x, at in zip(zip(*times, strict=True), starts, strict=True)]
    given = times.keys() & product(*axes)
    between = [
        sizes
        for sizes in times.keys() - given
        if all(axis[0] <= size <= axis[-1] for size, axis in zip(sizes, axes, strict=True))
    ]
    kept = [heading, *(row for row in rows if tuple(map(int, row[1:end])) in given)]
    write("times.csv", "\n".join(map(",".join, kept)))

    overlay = cli("tune", name, "--data", RECORDED / "gpus.yaml", "--from=times.csv").out
    plain = archgen.load(RECORDED / "gpus.yaml")
    tuned = archgen.load(RECORDED / "gpus.yaml", write("tuned.yaml", overlay))

    def time(sizes, database):
        named = dict(zip(SIZES[name], sizes, strict=True))
        choice = archgen.choose(name, "sm_90", sizes=named, device=H100, database=database)
        return times[sizes][tuple(choice[each] for each in heading[end:-1])]

    assert len({tuple(x[each] for each in heading[end:-1]) for x in choices_in(overlay)}) <= 8
    assert geometric_mean(time(x, tuned) / min(times[x].values()) for x in given) <= 1.03
    assert geometric_mean(time(x, tuned) / min(times[x].values()) for x in between) <= 1.08
    assert all(time(x, tuned) <= time(x, plain) for x in given)
    assert all(time(x, tuned) == time(x, plain) for x in times.keys() - given - set(between))


@pytest.fixture
def fit(cli, write):
    """Takes each tile's times at each m, and returns the ends of each range with its tile."""

    def fit_times(times, *options, tuning=TUNING):
        write("gpus.yaml", tuning)
        lines = ["device,m,tile,microseconds"]
        for m, tiles in times.items():
            for tile, each in tiles.items():
                lines += [
                    f"{H100},{m},{tile},{x}" for x in (each if type(each) is list else [each])
                ]
        write("times.csv", "\n".join(lines))
        overlay = cli("tune", "work", "--data=gpus.yaml", "--from=times.csv", *options).out
        write("tuned.yaml", overlay)
        return [(*each["when"]["m"].values(), each["tile"]) for each in choices_in(overlay)]

    return fit_times


@pytest.mark.parametrize(
    ("by_hand", "candidate", "wins"),
    [
        (100, 97.5, False),
        (100, 96, True),
        ([100, 80, 120], [92, 75, 110], False),
        ([100, 101, 99], [92, 93, 91], True),
        ([100, 100, 900], [99, 99, 99], False),
        ([100, 100, 100], [50, 50, 900], True),
        ([100, 100, 100], [1, 120, 120], False),
    ],
)
def test_a_candidate_must_win_by_more_than_the_noise_and_the_margin(fit, by_hand, candidate, wins):
    assert fit({8: {1: by_hand, 2: candidate}}) == [(8, 8, 2)] * wins


def tiles_at(ranges, sizes):
    return [next((tile for least, most, tile in ranges if least <= m <= most), 1) for m in sizes]


@pytest.mark.parametrize(("at_1", "at_10000", "last"), [(100, 100, 99), (1000, 100, 464)])
def test_a_range_ends_where_the_times_cross(fit, at_1, at_10000, last):
    times = {1: {1: 9999, 2: 10, 3: at_1}, 10000: {1: 9999, 2: at_10000, 3: 10}}
    (_, end, first), (start, _, second) = fit(times)
    assert (first, second, start) == (2, 3, end + 1)
    assert end == pytest.approx(last, rel=0.03)


def test_the_hand_written_choice_keeps_the_sizes_where_it_wins(fit):
    times = {1: {1: 100, 2: 10}, 100: {1: 100, 2: 101}, 10000: {1: 100, 2: 10}}
    assert tiles_at(fit(times), [0, *times, 10001]) == [1, 2, 1, 2, 1]


def test_a_candidate_takes_no_size_at_which_it_was_not_timed(fit):
    times = {1: {1: 100, 2: 10}, 100: {1: 100}}
    assert tiles_at(fit(times), times) == [2, 1]


def test_the_limit_on_kernels(fit):
    times = {1: {1: 99, 2: 10, 3: 12}, 100: {1: 99, 3: 12, 4: 10}, 10000: {1: 99, 3: 50, 5: 10}}
    assert tiles_at(fit(times), times) == [2, 4, 5]
    assert tiles_at(fit(times, "--max-kernels=2"), times) == [3, 3, 5]
    assert fit(times, "--max-kernels=1") == [(1, 10000, 3)]


def test_near_ties_add_no_kernel(fit):
    times = {m: {1: 200, 2: 100 + m % 2 / 2, 3: 100.5 - m % 2 / 2} for m in range(1, 21)}
    assert len(fit(times)) == 1


def test_a_row_keeps_its_candidates_conditions(cli, fit):
    when = "{needs: [cp_async, tma], gpus: [sm_80+], device: H100, sms: {min: 100}, m: {max: 4}}"
    tuning = TUNING.replace("[{tile: [2", f"[{{when: {when}, tile: [2")
    assert fit({1: {1: 100, 2: 10}, 100: {1: 100}}, tuning=tuning) == [(1, 4, 2)]
    assert choices_in(Path("tuned.yaml").read_text())[0]["when"] == {
        "needs": ["cp_async", "tma"],
        "gpus": "sm_80+",
        "device": "h100",
        "sms": {"min": 100},
        "m": {"min": 1, "max": 4},
    }
    assert "warning" not in cli("render", "--out=gpu", "--data=gpus.yaml", "--data=tuned.yaml").err


def test_each_call_is_compared_with_its_own_hand_written_choice(fit):
    tuning = TUNING.replace("[{tile: 1}]", "[{when: {m: {max: 10}}, tile: 2}, {tile: 1}]")
    times = {1: {1: 100, 2: 10, 3: 50}, 100: {1: 100, 2: 10, 3: 50}}
    ((start, *rest),) = fit(times, tuning=tuning)
    assert start > 1 and rest == [100, 2]


def test_keys_and_devices_get_tables_of_their_own(cli, write):
    tuning = """tunings:
  work:
    keys: {causal: [false, true], mask: [none, "on"]}
    threads: 128
    choices: [{way: plain}]
    search: [{way: [fast, "off"]}]
    constraint: way != fast or causal
"""
    times = """device,causal,mask,way,microseconds
NVIDIA H200,true,on,plain,9
NVIDIA H200,true,on,fast,3
NVIDIA H200,false,on,plain,9
NVIDIA H200,false,on,fast,1
NVIDIA H200,false,on,off,5
NVIDIA A100-SXM4-80GB,true,none,plain,9
"""
    options = ["--data", write("gpus.yaml", tuning), "--from", write("times.csv", times)]
    result = cli("tune", "work", *options, "--plot=times.svg")
    assert "times.csv:5: warning: this row is not a candidate" in result.err
    tables = yaml.safe_load(result.out)["measured"]["work"]
    assert tables["NVIDIA H200"]["choices"] == [
        {"when": {"causal": False, "mask": "on"}, "way": "off"},
        {"when": {"causal": True, "mask": "on"}, "way": "fast"},
    ]
    assert tables["NVIDIA A100-SXM4-80GB"] == {
        "gpu": "sm_80",
        "notes": "1 candidate",
        "choices": [],
    }
    assert (
        "warning"
        not in cli("render", "--out=gpu", *options[:2], "--data", write("t.yaml", result.out)).err
    )
    assert "way fast" in Path("times.svg").read_text()


@pytest.mark.parametrize("seed", range(5))
def test_random_timings_at_scattered_sizes(cli, write, seed):
    rng = random.Random(seed)
    write("gpus.yaml", TUNING.replace("[m]", "[m, n, k]"))
    calls = {tuple(rng.choice([0, 1, 2, 64, 999, 2**40]) for _ in "mnk") for _ in range(60)}
    times = {
        call: {tile: round(rng.uniform(5, 9), 2) for tile in (1, *rng.sample(range(2, 6), 3))}
        for call in sorted(calls)
    }
    rows = [(H100, *call, *each) for call, tiles in times.items() for each in tiles.items()]
    lines = ["device,m,n,k,tile,microseconds", *(",".join(map(str, row)) for row in rows)]
    options = ["--data=gpus.yaml", "--max-kernels=3", "--from", write("t.csv", "\n".join(lines))]
    overlay = cli("tune", "work", *options).out
    database = archgen.load(Path("gpus.yaml"), write("tuned.yaml", overlay))
    assert len({each["tile"] for each in choices_in(overlay)}) == 3
    for call, tiles in times.items():
        sizes = dict(zip("mnk", call, strict=True))
        tile = archgen.choose("work", "H100", sizes=sizes, database=database)["tile"]
        assert tile == 1 or tiles[tile] < 0.97 * tiles[1]
