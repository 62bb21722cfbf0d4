"""What the audit takes to need a feature does need it, by the word of ptxas and of nvcc."""

import pytest
from support.compilers import assembles, attempt, gencode, nvcc
from support.facts import FEATURES, TARGETS, features_of, number

import archgen
from archgen.vendors.nvidia.ptx import is_instance, statements

DATABASE = archgen.load()
CALLS = {
    **{f"__reduce_{x}_sync": "(~0u, u[1])" for x in ("add", "min", "max", "and", "or", "xor")},
    **dict.fromkeys(("__dp4a", "__dp2a_lo", "__dp2a_hi"), "(u[1], u[2], u[3])"),
    **{f"atomic{x}_{y}": "(u, u[1])" for x in ("Add", "Exch") for y in ("block", "system")},
    **dict.fromkeys(("atomicCAS_block", "atomicCAS_system"), "(u, u[1], u[2])"),
    "__match_any_sync": "(~0u, u[1])",
    "__match_all_sync": "(~0u, u[1], (int*)p)",
}
STATEMENTS = {
    **{name: f"u[0] = {name}{arguments};" for name, arguments in CALLS.items()},
    "__nanosleep": "__nanosleep(u[0]);",
    "__cluster_barrier_arrive": "__cluster_barrier_arrive();",
    "__cluster_barrier_wait": "__cluster_barrier_wait();",
    "this_cluster": "cooperative_groups::this_cluster().sync();",
    "__float_to_tf32": "*(float*)p = nvcuda::wmma::__float_to_tf32(*(float*)p);",
    "__fadd2_rn": "auto* x = (float2*)p; x[0] = __fadd2_rn(x[0], x[1]);",
    "__fmul2_rn": "auto* x = (float2*)p; x[0] = __fmul2_rn(x[0], x[1]);",
    "__ffma2_rn": "auto* x = (float2*)p; x[0] = __ffma2_rn(x[0], x[1], x[2]);",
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
HEADER_OF = {
    "bfloat16": "cuda_bf16.h",
    "half": "cuda_fp16.h",
    "nvcuda": "mma.h",
    "this_cluster": "cooperative_groups.h",
}


def program_of(intrinsic):
    name, _, types = intrinsic.removesuffix(")").partition("(")
    if name in KERNELS:
        return KERNELS[name]
    type_name = types.split("|")[0] or ("__half2" if name.endswith("2") else "__half")
    statement = STATEMENTS[name].format(type=type_name)
    includes = "".join(f"#include <{x}>\n" for word, x in HEADER_OF.items() if word in statement)
    return f"{includes}__global__ void k(unsigned* u, void* p) {{ {statement} }}"


INTRINSICS = {
    "redux": [
        "__reduce_add_sync",
        "__reduce_min_sync",
        "__reduce_max_sync",
        "__reduce_and_sync",
        "__reduce_or_sync",
        "__reduce_xor_sync",
    ],
    "clusters": [
        "__cluster_dims__",
        "__cluster_barrier_arrive",
        "__cluster_barrier_wait",
        "this_cluster",
    ],
    "mma_tf32": ["__float_to_tf32"],
    "f32x2": ["__fadd2_rn", "__fmul2_rn", "__ffma2_rn"],
    "atomic_scope": [f"atomic{x}_{y}" for x in ("Add", "Exch", "CAS") for y in ("block", "system")],
    "griddepcontrol": ["cudaGridDependencySynchronize", "cudaTriggerProgrammaticLaunchCompletion"],
    "half": ["__hfma", "__hfma2"],
    "atomic_f64": ["atomicAdd(double)"],
    "dp4a": ["__dp4a", "__dp2a_lo", "__dp2a_hi"],
    "atomic_half": ["atomicAdd(__half|half)", "atomicAdd(__nv_bfloat16|nv_bfloat16)"],
    "nanosleep": ["__nanosleep"],
    "match": ["__match_any_sync", "__match_all_sync"],
    "grid_constant": ["__grid_constant__"],
    "mma": ["nvcuda"],
    "bf16": ["__hfma(__nv_bfloat16|nv_bfloat16)", "__hfma2(__nv_bfloat162|nv_bfloat162)"],
    "atomic_vector": ["atomicAdd(float2|float4)"],
}
LIBRARY_HEADERS = {"scoped_memory": ["cuda/barrier", "cuda/pipeline"]}
PROGRAMS = {
    **{(feature, x): program_of(x) for feature, names in INTRINSICS.items() for x in names},
    **{
        (feature, x): f"#include <{x}>\n"
        for feature, names in LIBRARY_HEADERS.items()
        for x in names
    },
}


def with_and_without(feature):
    """By the literal table: the newest target with the feature, and the newest without it."""
    has = [target for target in TARGETS if feature in features_of(target)]
    lacks = [target for target in TARGETS if target not in has]
    return has[-1], lacks[-1]


def assembles_on(target, ptx, directives):
    cuda = TARGETS[target]["last_toolkit"] or "13.5"
    return assembles(cuda, target, [{"ptx": ptx, "entry_directives": directives}])


@pytest.mark.compiler
@pytest.mark.parametrize("name", [x for x in FEATURES if DATABASE.features[x].instructions])
def test_ptxas_refuses_an_instance_of_every_pattern_where_the_feature_is_missing(name):
    feature, (has, lacks) = DATABASE.features[name], with_and_without(name)
    confirmed = [
        ptx
        for ptx in (feature.ptx, *feature.probes)
        if assembles_on(has, ptx, feature.directives) and not assembles_on(lacks, ptx, "")
    ]
    instances = list(statements("\n".join(confirmed).replace("\n  ", " ")))
    for pattern in feature.instructions:
        opcodes, _, rest = pattern.partition(" ")
        for opcode in opcodes.split("|"):
            assert any(is_instance(f"{opcode} {rest}".strip(), *x) for x in instances), opcode


def test_every_name_in_the_database_is_tried_here():
    listed = {
        (name, each)
        for name, feature in DATABASE.features.items()
        for each in (*feature.intrinsics, *feature.headers)
    }
    assert listed == set(PROGRAMS)


@pytest.mark.compiler
@pytest.mark.parametrize(("feature", "name"), PROGRAMS)
def test_nvcc_takes_a_name_from_the_features_first_target_on(write, feature, name):
    first = int(FEATURES[feature]["targets"].split()[0])
    before = max(number(target) for target in TARGETS if number(target) < first)
    source = write("a.cu", PROGRAMS[feature, name])
    for target, compiles in ((first, True), (before, False)):
        result = attempt(nvcc("12.9"), "-cubin", gencode(f"sm_{target}"), source)
        assert (result.returncode == 0) == compiles, f"sm_{target}: {result.stdout}"
