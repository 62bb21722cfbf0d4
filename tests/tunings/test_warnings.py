"""A tuning that is allowed, but likely a mistake, draws one warning with its line."""

import pytest

import archgen

TUNING = """tunings:
  t:
    keys: {mask: [none, causal]}
    sizes: [rows]
    threads: 128
    shared_memory: SHARED
    choices:
      - {FIRST}
      - {SECOND}
      - {tile: 3}
"""


def overlay(write, shared="tile", first="when: {rows: 1}", second="when: {rows: 2}"):
    text = TUNING.replace("SHARED", shared)
    text = text.replace("FIRST", f"{first}, tile: 1").replace("SECOND", f"{second}, tile: 2")
    return write("gpus.yaml", text)


def warnings(cli, data):
    found = [
        [line for line in cli(*command, "--data", data).err.splitlines() if "warning" in line]
        for command in (["render", "--out=o"], ["check", "--out=o"], ["tunings", "--targets=9.0"])
    ]
    assert found[0] == found[1] == found[2]
    return found[0]


@pytest.mark.parametrize(
    "test", ["mask == none", "mask == 'none'", "mask is none", "mask in [none]"]
)
def test_none_is_a_name_like_any_other(cli, write, test):
    data = overlay(write, f"tile * 2 if {test} else tile * 4")
    given = {"sizes": {"rows": 9}, "database": archgen.load(data)}
    assert archgen.choose("t", 90, keys={"mask": "none"}, **given)["shared_memory"] == 6
    assert archgen.choose("t", 90, keys={"mask": "causal"}, **given)["shared_memory"] == 12
    assert warnings(cli, data) == []


@pytest.mark.parametrize(
    ("shared", "said"),
    [
        ("2 if mask == 'casual' else 4", 'mask is never "casual"; did you mean "causal"?'),
        ("2 if 'x' != mask else 4", 'mask is never "x"; it is one of none, causal'),
        ("2 if mask in ('none', 'Causal') else 4", 'mask is never "Causal"'),
        ("2 if mask == 1 else 4", 'mask is never "1"'),
        ("2 if tile == '1' else 4", "it is a number, so write one without quotes"),
    ],
)
def test_a_comparison_that_never_holds(cli, write, shared, said):
    (warning,) = warnings(cli, overlay(write, shared))
    assert warning.startswith("gpus.yaml:6:")
    assert said in warning


@pytest.mark.parametrize(
    ("old", "new", "shared", "line", "said"),
    [
        ("tile", "max", "max * 2", 6, "the value max hides the function max"),
        ("tile", "min", "0", 8, "min hides the function min"),
        ("causal", "max", "2 if mask == max else 4", 6, "the max of mask hides the function max"),
        ("causal", "tile", "2 if mask == tile else 4", 6, "which hides the tile of mask"),
        ("causal", "rows", "2 if mask == rows else 4", 6, "the rows of mask hides the size rows"),
    ],
)
def test_a_name_that_hides_another(cli, write, old, new, shared, line, said):
    text = overlay(write, shared).read_text().replace(old, new)
    (warning,) = warnings(cli, write("gpus.yaml", text))
    assert warning.startswith(f"gpus.yaml:{line}:")
    assert said in warning


@pytest.mark.parametrize(("product", "sibling"), [("H200", "H100"), ("L4", "RTX 4090")])
def test_a_product_under_gpus_means_its_architecture(cli, write, product, sibling):
    def choice(gpu):
        given = {"keys": {"mask": "none"}, "sizes": {"rows": 9}}
        return archgen.choose("t", gpu, database=archgen.load(data), **given)["index"]

    data = overlay(write, first=f"when: {{gpus: {product}}}")
    (warning,) = warnings(cli, data)
    assert warning.startswith("gpus.yaml:8:")
    assert f'write "device: {product}"' in warning
    assert (choice(product), choice(sibling)) == (0, 0)
    data = overlay(write, first=f"when: {{device: {product}}}")
    assert warnings(cli, data) == []
    assert (choice(product), choice(sibling)) == (0, 2)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("needs: cp_async", "needs: wgmma"),
        ("gpus: sm_80+", "needs: tma"),
        ("gpus: sm_80+", "gpus: Hopper"),
        ("rows: {max: 64}", "rows: {max: 16}"),
        ("mask: none", "mask: none, rows: 4"),
        ("device: H100", "device: H100 PCIe"),
        ("sms: {min: 100}", "sms: 132"),
    ],
)
def test_a_choice_after_a_wider_one_is_never_taken(cli, write, wide, narrow):
    wide, narrow = f"when: {{{wide}}}", f"when: {{{narrow}}}"
    (warning,) = warnings(cli, overlay(write, first=wide, second=narrow))
    assert warning.startswith("gpus.yaml:9:")
    assert "choice 1 is never taken: choice 0 (line 8) comes first" in warning
    assert warnings(cli, overlay(write, first=narrow, second=wide)) == []


def test_two_choices_may_hide_a_third_between_them(cli, write):
    data = overlay(write, first="when: {rows: {max: 8}}", second="when: {rows: {min: 9}}")
    (warning,) = warnings(cli, data)
    assert "choice 2 is never taken: choice 0 (line 8), choice 1 (line 9) come first" in warning


@pytest.mark.parametrize("shared", ["200 KiB if tile == 1 else 0", "rows if tile == 1 else 0"])
def test_a_choice_that_does_not_always_fit_hides_none(cli, write, shared):
    assert (
        warnings(cli, overlay(write, shared, first="when: {}", second="when: {mask: none}")) == []
    )
