"""Builds one source twice, for sm_90 and for sm_90a, and links the two in either order."""

from .compilers import run
from .facts import CUDA_SOURCES, ROOT

SOURCES = ROOT / "tests" / "tunings"
WRAPPED = """cudaGetDevice cudaGetLastError cudaDeviceGetAttribute cudaGetDeviceProperties
    cudaGetDeviceProperties_v2 cudaFuncGetAttributes cudaFuncSetAttribute cudaLaunchKernelExC
    cudaStreamIsCapturing"""
WRAPPING = [f"--wrap={name}" for name in WRAPPED.split()]
STAND_IN = [word for option in WRAPPING for word in ("-Xlinker", option)]


def programs(compiler, for_target, linker, headers, *, stand_in):
    """`for_target` gives the compiler's option for a target."""
    for unit, target in (("plain", "sm_90"), ("specific", "sm_90a")):
        names = [f"-DUNIT={unit}", f"-DTARGET_OF_UNIT={unit}_target"]
        options = ["-std=c++17", "-c", headers, for_target(target), *names]
        assert run(*compiler, *options, SOURCES / "unit.cu", "-o", f"{unit}.o") == ""
    mode = ["-DSTAND_IN"] if stand_in else []
    run(linker[0], "-c", *mode, headers, f"-I{CUDA_SOURCES}", SOURCES / "two_units.cpp")
    for order in (("plain", "specific"), ("specific", "plain")):
        objects = ["two_units.o", *(f"{unit}.o" for unit in order)]
        run(*linker, *objects, *(STAND_IN if stand_in else []), "-o", order[0])
        yield f"./{order[0]}"
