"""What the database says needs a feature does need it: patterns by ptxas, and names by nvcc."""

import pytest
from support.compilers import attempt, gencode, nvcc
from support.facts import FEATURES, TARGETS, number

import archgen
from archgen.vendors.nvidia.ptx import is_instance, statements

DATABASE = archgen.load()
CALLS = {
    **{f"__reduce_{x}_sync": "(~0u, u[1])" for x in ("add", "min", "max", "and", "or", "xor")},
    **dict.fromkeys(("__dp4a", "__dp2a_lo", "__dp2a_hi"), "(u[1], u[2], u[3])"),
    "__match_any_sync": "(~0u, u[1])",
    "__match_all_sync": "(~0u, u[1], (int*)p)",
}
STATEMENTS = {
    **{name: f"u[0] = {name}{arguments};" for name, arguments in CALLS.items()},
    "__nanosleep": "__nanosleep(u[0]);",
    "nvcuda": "using namespace nvcuda;",
    "cudaGridDependencySynchronize": "cudaGridDependencySynchronize();",
    "cudaTriggerProgrammaticLaunchCompletion": "cudaTriggerProgrammaticLaunchCompletion();",
    "__hfma": "auto* x = ({type}*)p; x[0] = __hfma(x[0], x[1], x[2]);",
    "__hfma2": "auto* x = ({type}*)p; x[0] = __hfma2(x[0], x[1], x[2]);",
    "atomicAdd": "auto* x = ({type}*)p; atomicAdd(x, x[1]);",
}
KERNELS = {
    "__cluster_dims__": "__global__ void __cluster_dims__(2, 1, 1) k() {}",
    "__grid_constant__": "__global__ void k(const __grid_constant__ int n) {}",
}
HEADERS = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <mma.h>\n"


def program_of(intrinsic):
    name, _, types = intrinsic.removesuffix(")").partition("(")
    if name in KERNELS:
        return KERNELS[name]
    type_name = types.split("|")[0] or ("__half2" if name.endswith("2") else "__half")
    statement = STATEMENTS[name].format(type=type_name)
    return f"{HEADERS}__global__ void k(unsigned* u, void* p) {{ {statement} }}"


PROGRAMS = {
    (name, each): program_of(each) if each in feature.intrinsics else f"#include <{each}>\n"
    for name, feature in DATABASE.features.items()
    for each in (*feature.intrinsics, *feature.headers)
}


@pytest.mark.parametrize("name", DATABASE.features)
def test_every_opcode_of_every_pattern_is_among_the_probes(name):
    feature = DATABASE.features[name]
    probed = list(statements("\n".join([feature.ptx, *feature.probes]).replace("\n  ", " ")))
    for pattern in feature.instructions:
        opcodes, _, rest = pattern.partition(" ")
        for opcode in opcodes.split("|"):
            assert any(is_instance(f"{opcode} {rest}".strip(), *x) for x in probed), opcode


@pytest.mark.parametrize(("feature", "name"), PROGRAMS)
@pytest.mark.thinned
def test_nvcc_takes_a_name_from_the_features_first_target_on(write, feature, name):
    first = int(FEATURES[feature]["targets"].split()[0])
    before = max(number(target) for target in TARGETS if number(target) < first)
    source = write("a.cu", PROGRAMS[feature, name])
    for target, compiles in ((first, True), (before, False)):
        result = attempt(nvcc("12.9"), "-cubin", gencode(f"sm_{target}"), source)
        assert (result.returncode == 0) == compiles, f"sm_{target}: {result.stdout}"
