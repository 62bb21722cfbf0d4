"""An overlay that was written before the database had its architecture."""

import pytest
from support.compilers import defines, ptxas, run
from support.facts import macros_of, toolkit_macros

GUESS = """architectures:
  sm_107:
    name: Rubin
    like: sm_120
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    variants:
      f: {features: [setmaxnreg]}
"""


@pytest.fixture
def warnings(cli, write):
    def rendering(overlay):
        write("gpus.yaml", overlay)
        cli("render", "--out", "out", "--data", "gpus.yaml")
        return cli("check", "--out", "out", "--data", "gpus.yaml").err.splitlines()[:-1]

    return rendering


def test_each_value_is_named_with_both_numbers_and_the_overlay_wins(cli, warnings):
    said = {line.split(": ")[1].removeprefix("sm_107."): line for line in warnings(GUESS)}
    assert said.keys() == {
        "max_threads_per_sm",
        "max_blocks_per_sm",
        "shared_memory_per_sm",
        "max_shared_memory_per_block",
        "carveouts_kib",
        "features",
    }
    assert said["max_threads_per_sm"].startswith("gpus.yaml:5:")
    assert "says 2048, where archgen ships 1024" in said["max_threads_per_sm"]
    assert "says 102400, where archgen ships 233472" in said["shared_memory_per_sm"]
    assert "sm_107f loses cvt_fp4, " in said["features"]
    assert cli("show", "107", "--json", "--data=gpus.yaml").json()["max_threads_per_sm"] == 2048


@pytest.mark.compiler
def test_render_and_verify_warn_too(cli, write):
    data = ("--data", write("gpus.yaml", GUESS))
    assert "archgen ships 1024" in cli("render", "--out", "out", *data).err
    assert "archgen ships 1024" in cli("verify", "--ptxas", ptxas(), *data, status=1).err


def test_only_the_overlays_note_silences_a_value(warnings):
    entry = "architectures: {sm_107: {max_blocks_per_sm: 8, max_threads_per_sm: 2048%s}}"
    assert len(warnings(entry % "")) == 2
    (left,) = warnings(entry % ", notes: {max_threads_per_sm: measured on our board}")
    assert "max_blocks_per_sm" in left


@pytest.mark.parametrize(
    ("entry", "ending"),
    [
        ("{name: Blackwell, max_threads_per_sm: 2048, cuda: {since: 12.9}}", "this entry can go"),
        ("{max_blocks_per_sm: 32, macros: {A: 1}}", 'can go, but for its "macros"'),
    ],
)
def test_an_entry_that_repeats_the_database_can_go(warnings, entry, ending):
    (said,) = warnings(f"architectures: {{sm_103: {entry}}}")
    assert said.endswith(ending)


def test_a_feature_that_became_built_in(warnings):
    (said,) = warnings("features: {redux: {since: sm_90}}")
    assert "says sm_90, where archgen ships sm_80" in said
    assert warnings("features: {redux: {since: sm_90, note: too slow before}}") == []


@pytest.mark.parametrize(
    "overlay",
    [
        "architectures: {sm_90: {macros: {A: 1}}, sm_50: null}",
        "architectures: {sm_130: {like: sm_120, max_threads_per_sm: 2048, max_blocks_per_sm: 8}}",
        "features: {mine: {summary: Ours}}\narchitectures: {sm_90: {exceptions: {mine: true}}}",
        "architectures: {sm_120: {variants: {a: null}}}",
        "features: {wgmma: null}",
    ],
)
def test_what_is_the_projects_own_draws_no_warning(warnings, overlay):
    assert warnings(overlay) == []


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("overlay", "on_80", "on_90a"),
    [
        ("features: {mma_kind: {since: sm_90}}", 0, 1),
        (
            "features: {mma: {summary: Ours}}\narchitectures: {sm_80: {exceptions: {mma: true}}}",
            1,
            0,
        ),
        ("macros: {HAS_MMA: 0}\narchitectures: {sm_90: {macros: {HAS_MMA: 1}}}", 0, 1),
    ],
)
def test_a_stored_name_that_became_built_in_keeps_its_meaning(cli, write, overlay, on_80, on_90a):
    cli("render", "--out=gpu", "--data", write("gpus.yaml", overlay))
    macro = "ARCHGEN_HAS_MMA_KIND" if "mma_kind" in overlay else "ARCHGEN_HAS_MMA"
    for target, value in (("sm_80", on_80), ("sm_90a", on_90a)):
        macros = defines(macros_of(target) | toolkit_macros("13.5"))
        text = f'#include "gpu/arch.h"\nstatic_assert({macro} == {value}, "");'
        run("g++", "-fsyntax-only", "-Werror", *macros, write("a.cpp", text))


@pytest.mark.parametrize(
    ("overlay", "said"),
    [
        ("architectures: {sm_100: {products: [B100]%s}}", "sm_100 loses B200, GB200;"),
        ("architectures: {sm_88: {products: [Tesla T4]%s}}", "takes Tesla T4 from sm_75;"),
        ("architectures: {sm_88: {products: [H100 PCIe]%s}}", "takes H100 PCIe from sm_90;"),
        ("amd: {architectures: {gfx908: {products: [MI101]%s}}}", "gfx908 loses MI100;"),
    ],
)
def test_a_list_of_products_that_loses_or_takes_one(warnings, overlay, said):
    (warning,) = warnings(overlay % "")
    assert warning.startswith("gpus.yaml:1:")
    assert said in warning
    assert warnings(overlay % ", notes: {products: ours}") == []


def test_a_list_of_products_that_only_grows(warnings):
    assert warnings("architectures: {sm_100: {products: [B200, GB200, B100]}}") == []


@pytest.mark.parametrize("name", ["T4G", "A10G", "L2"])
def test_an_overlays_product_wins_over_a_built_in_one(cli, write, name):
    overlay = write("gpus.yaml", f"architectures: {{sm_80: {{products: [{name}]}}}}")
    assert cli("show", name, "--json", "--data", overlay).json()["target"] == "sm_80"
