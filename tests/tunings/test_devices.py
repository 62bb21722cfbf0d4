"""`device`, `sms` and shared memory that grows, in Python and the command."""

import pytest
from support.two_units import SOURCES

import archgen

SOFTMAX = SOURCES / "softmax.yaml"


def choose(gpu, columns=100, **device):
    given = {"keys": {"mask": "causal"}, "sizes": {"columns": columns}}
    return archgen.choose("softmax", gpu, database=archgen.load(SOFTMAX), **given, **device)


@pytest.mark.parametrize(
    ("gpu", "device", "sms", "index"),
    [
        ("sm_90", None, None, 3),
        ("sm_90", "NVIDIA H20", None, 0),
        ("sm_90", "nvidia h20-3e", None, 0),
        ("sm_90", "NVIDIA H200", None, 3),
        ("sm_90", "NVIDIA H200", 132, 1),
        ("sm_90", "NVIDIA GH200 480GB", 132, 3),
        ("sm_90", "NVIDIA H100 80GB HBM3 MIG 3g.40gb", 60, 2),
        ("sm_90", None, 61, 3),
        ("H20", None, None, 0),
        ("h200", None, 132, 1),
        ("H200", "H20", 132, 0),
    ],
)
def test_python_and_the_command(cli, gpu, device, sms, index):
    assert choose(gpu, device=device, sms=sms)["index"] == index
    options = [f"--{name}={x}" for name, x in (("device", device), ("sms", sms)) if x]
    listed = cli(
        "tunings", "--targets=9.0", "--require", gpu, "--json", "--data", SOFTMAX, *options
    )
    first = next(x for x in listed.json() if x["gpu"] == "sm_90" and x["keys"]["mask"] == "causal")
    assert first["choice"] == index
    assert ("skipped" in listed.err) == (not sms or (not device and gpu == "sm_90"))


def test_a_choice_has_its_defaults_derived_values_and_this_calls_bytes():
    common = {"mask": "causal", "skips": True, "blocks": 1}
    cached = {"index": 3, "warps": 8, "cached": True, "threads": 256, "shared_memory": 232448}
    streamed = {"index": 4, "warps": 4, "cached": False, "threads": 128, "shared_memory": 16}
    assert choose("sm_90", 58104) == common | cached
    assert choose("sm_90", 58105) == choose("sm_90", 2**62) == common | streamed


def test_the_command_says_where_the_row_stops_fitting(cli):
    listed = " ".join(cli("tunings", "--targets=7.5", "--data", SOFTMAX).out.split())
    assert "columns <= 16376 3 warps 8, cached true, shared_memory 32 to 65536" in listed
    assert "columns >= 16377 4" in listed


def test_require_prints_only_what_fails(cli, write):
    asked = ("tunings", "--targets=7.5;9.0", "--require=T4;H100", "--sms=132", "--data")
    passed = cli(*asked, SOFTMAX)
    assert passed.out == ""
    assert passed.err == "checked 1 tuning on 2 GPUs: every call gets a choice\n"
    gapped = SOFTMAX.read_text().replace("{warps: 4}", "{when: {needs: tma}, warps: 4}")
    failed = cli(*asked, write("gpus.yaml", gapped), status=1)
    assert failed.out == ""
    (gap,) = [line for line in failed.err.splitlines() if not line.startswith(" ")]
    assert "no choice for sm_75 (T4) with the image sm_75 and columns >= 16377" in gap


def test_a_projects_key_named_device_wins(write):
    overlay = """tunings:
  t:
    keys: {device: [near_one, far_one]}
    sizes: [sms]
    choices: [{when: {device: far_one, sms: {max: 9}}, threads: 32}, {threads: 64}]
"""
    given = {"keys": {"device": "far_one"}, "database": archgen.load(write("gpus.yaml", overlay))}
    assert archgen.choose("t", 90, sizes={"sms": 9}, sms=132, **given)["index"] == 0
    assert archgen.choose("t", 90, sizes={"sms": 10}, sms=1, **given)["index"] == 1
