"""has() gives, in the host pass, what each target's own pass would."""

import pytest
from support.compilers import CUDA_HEADERS, defines, host_program, run
from support.facts import (
    FEATURES,
    GENERATED,
    TARGETS,
    features_of,
    macros_of,
    number,
    targets_of,
    toolkit_macros,
)

pytestmark = pytest.mark.compiler


def spelled(target):
    variant = target[-1] if target[-1] in "af" else "plain"
    return f"Target{{{number(target)}, Variant::{variant}}}"


def holds(project, claims, *flags):
    source = '#include "target_features.h"\nusing namespace archgen;\nint main() {}\n'
    source += "".join(f'static_assert({claim}, "");\n' for claim in claims)
    return run(host_program(project, source, *flags)) == ""


@pytest.mark.parametrize("cuda", ["12.9", "13.5"])
def test_every_target_has_the_measured_features(project, cuda):
    claims = [
        f"has({spelled(target)}, Feature::{name}) == {int(name in features_of(target, cuda))}"
        for target in targets_of(cuda)
        for name in FEATURES
    ]
    assert holds(project, claims, f"-I{GENERATED}", *defines(toolkit_macros(cuda)))


def test_with_no_toolkit_a_target_has_what_its_last_toolkit_gave_it(project):
    claims = [
        f"has({spelled(target)}, Feature::{name}) == "
        f"{int(name in features_of(target, row['last_toolkit']))}"
        for target, row in TARGETS.items()
        for name in FEATURES
    ]
    assert holds(project, claims, f"-I{GENERATED}")


@pytest.mark.parametrize(
    ("target", "cuda"),
    [
        ("sm_89", "11.8"),
        ("sm_89", "12.1"),
        ("sm_90", "12.1"),
        ("sm_90a", "12.2"),
        ("sm_199", "13.5"),
    ],
)
def test_it_is_the_macro_under_older_toolkits_and_on_an_unknown_target(project, target, cuda):
    macros = macros_of(target) if target in TARGETS else {"__CUDA_ARCH__": 1990}
    claims = [f"has({spelled(target)}, Feature::{x}) == ARCHGEN_HAS_{x.upper()}" for x in FEATURES]
    assert holds(project, claims, f"-I{GENERATED}", *defines(macros | toolkit_macros(cuda)))


def test_a_feature_may_have_a_name_that_cpp_reserves(cli, write, project):
    since = {"double": 60, "double_": 70, "unix": 80, "2cta": 100}
    features = ", ".join(f"{name}: {{since: sm_{first}}}" for name, first in since.items())
    cli("render", "--out", ".", "--data", write("gpus.yaml", f"features: {{{features}}}"))
    claims = [
        f"has({{{first}}}, Feature::{name}) && !has({{{first - 1}}}, Feature::{name})"
        for name, first in {"double__": 60, "double_": 70, "unix_": 80, "_2cta": 100}.items()
    ]
    assert holds(project, claims, "-std=gnu++14")


def test_the_other_headers_bring_no_new_name(project):
    older = ("arch", "launch_bounds", "macros", "occupancy", "tma", "device")
    source = "".join(f'#include "{name}.h"\n' for name in older)
    source += "using namespace archgen;\nstruct Target {};\nTarget mine;\nint main() {}"
    assert run(host_program(project, source, f"-I{GENERATED}", *CUDA_HEADERS)) == ""
