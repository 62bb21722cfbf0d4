import pytest
from support.facts import AMD, amd_features_of


@pytest.mark.parametrize("target", AMD)
def test_the_measured_facts(cli, target):
    shown, row = cli("show", target, "--json").json(), AMD[target]
    assert shown["warp_size"] == int(row["wave_size"])
    assert shown["max_shared_memory_per_block"] == int(row["lds_per_block"])
    assert shown["max_waves_per_simd"] == int(row["max_waves_per_simd"])
    expected = amd_features_of(target)
    assert {name: name in shown["features"] for name in expected} == expected


def test_list_keeps_the_vendors_apart(cli):
    listed = [each["target"] for each in cli("list", "--amd", "--json").json()]
    assert [target for target in listed if target in AMD] == list(AMD)
    assert all(target.startswith("gfx") for target in listed)
    assert "gfx" not in cli("list", "--json").out
    assert "MI300X" in cli("list").out
    assert cli("show", "MI250X").out == cli("show", "GFX90A:xnack-").out


def test_removals_leave_heirs_as_they_were(cli, write):
    overlay = write("few.yaml", "amd: {architectures: {gfx90a: null}, features: {smfmac: null}}")
    before, after = (cli("show", "gfx942", "--json", *x).json() for x in ([], ["--data", overlay]))
    before["features"].remove("smfmac")
    assert after == before
    cli("show", "gfx90a", "--data", overlay, status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gfx9990: {warp_size: 32}", '"max_shared_memory_per_block" is missing'),
        ("gfx9990: {like: gfx1202}", "did you mean"),
        ("gfx9990: {like: gfx9990}", "cycle"),
        ("gfx942: {warp_size: 48}", "32 or 64 threads"),
        ("gfx942: {max_shared_memory_per_block: 64}", '"64 KiB"'),
        ("gfx942: {shared_memory_per_sm: 1 KiB}", "does not fit"),
        ("gfx942: {features: [mfmaa]}", 'did you mean "mfma"?'),
        ("gfx942: {wave_size: 64}", 'did you mean "warp_size"?'),
        ("gfx942:xnack-: {warp_size: 64}", "no target feature"),
        ("gfx943: null", "entry to remove"),
        ("sm_90: {warp_size: 32}", "write gfx"),
    ],
)
def test_a_bad_entry_is_named_by_its_line(cli, write, line, message):
    write("bad.yaml", f"amd:\n  architectures:\n    {line}\n")
    said = cli("list", "--data=bad.yaml", status=2).err
    assert said.startswith("bad.yaml:3:") and message in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("architectures: {gfx942: {name: A}}", 'under "amd"'),
        ("amd: {features: {tma: {summary: Theirs}}}", "NVIDIA has a feature named tma"),
    ],
)
def test_the_vendors_do_not_mix(cli, write, text, message):
    assert message in cli("list", "--data", write("bad.yaml", text), status=2).err


def test_an_overlay_that_contradicts_a_shipped_fact_is_warned_of(cli, write):
    def warnings(entry):
        overlay = write("old.yaml", f"amd: {{architectures: {{gfx950: {{{entry}}}}}}}")
        return cli("render", "--out=gpu", "--data", overlay).err

    assert "says 10, where archgen ships 8" in warnings("max_waves_per_simd: 10")
    assert "warning" not in warnings("max_waves_per_simd: 10, notes: {max_waves_per_simd: meant}")
