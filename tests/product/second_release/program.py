"""Needs nvcc 13.5, cuobjdump, g++ and clang-22 on PATH."""

import json
import re
import subprocess
import sys

import archgen


def tool(line):
    return subprocess.run(line.split(), stdout=subprocess.PIPE, text=True, check=True).stdout


def command(line):
    words = [sys.executable, "-m", "archgen", *line.split()]
    result = subprocess.run(words, capture_output=True, text=True)
    print(line, "exits with", result.returncode)
    return result.stdout


def only(record, keys):
    return [record[key] for key in keys.split()]


command("check")

# Tunings
database = archgen.load("gpus.yaml")
keys, sizes = {"head_dim": 128, "mask": "causal"}, {"queries": 100, "sms": 108}
for gpu in ("A100", (8, 9), "sm_90"):
    image = archgen.best_target(gpu, cuda="13.0")
    choice = archgen.choose(
        "attention", gpu, image=image, keys=keys, sizes=sizes, database=database
    )
    print(image, only(choice, "index tile load threads shared_memory blocks mask"))
for row in json.loads(command("tunings copy --targets 8.0;9.0a --json")):
    if row["gpu"] in ("sm_75", "sm_86", "sm_90"):
        print(only(row, "tuning keys sizes gpu image choice"))
command("tunings --targets 8.0;9.0a --require A100;H100")
command("tunings --targets 8.0;9.0a --require T4")
tool("g++ -std=c++17 -Wall -Werror choices.cpp -o choices")
print(tool("./choices"))

# AMD
print(command("flags gfx90a:xnack-;MI300X;gfx1300"))
print(command("flags gfx90a;gfx942;gfx1100 --needs mfma_fp8 --format torch"))
print(archgen.arch_flags("gfx942;gfx1100", format="cmake").items)
command("show gfx1300")
for target in ("gfx942", "gfx1100"):
    hip = f"clang-22 -x hip -nogpulib -nogpuinc --cuda-device-only -Werror --offload-arch={target}"
    code = tool(f"{hip} -I. -S -o- csrc/lanes.hip")
    print(re.findall(r"\.long\s+(\d+)", code.split("facts:")[1])[:6])
    print(re.findall(r"\.max_flat_workgroup_size: (\d+)", code))

# The audit
command("audit csrc --baseline baseline.json")
found = json.loads(command("audit csrc/legacy.cu --format json"))
print([only(each, "rule file line targets") for each in found])

# inspect
for name, wanted in (("attend", "8.0;9.0a"), ("hopper", "9.0a")):
    flags = command(f"flags {wanted} --cuda 13.5")
    tool(f"nvcc -std=c++17 -Werror=all-warnings -I. {flags} -c csrc/{name}.cu")
tool("nvcc -arch=sm_80 attend.o hopper.o -o acme")
print(tool("./acme"))
(binary,) = json.loads(command("inspect acme --json"))
print(only(binary, "file images"))
for gpu in ("sm_75", "sm_86", "sm_90"):
    print(gpu, only(binary["gpus"][gpu], "runs image missing"))
command("inspect acme --require A100;H100")
command("inspect acme --require A100;H100 --allow-missing hopper_* --max-stack 0")
inspection = archgen.inspect("acme", require="T4", kernels="attend")
print(len(inspection.failures), len(inspection.binaries))
