"""Audits source trees, and asks nvcc whether a seeded sample of the findings is real.

Usage: python benchmarks/confirm_audit.py TREE... [-IDIRECTORY]...
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import ARCHGEN, CUDA

SAMPLE_PER_KIND = 20
NVCC = CUDA / "bin" / "nvcc"


def output_of(*command: object) -> str:
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(list(map(str, command)), text=True, errors="replace", **merged).stdout


def kind_of(finding: dict) -> str:
    return finding["rule"] + (", no guard" if "--needs" in finding["mend"] else "")


def line_survives(finding: dict, compiling: list[object], offset: int) -> bool:
    """Whether the preprocessor keeps a marker put `offset` lines into the finding."""
    path = Path(finding["file"])
    lines = path.read_text(errors="replace").split("\n")
    lines.insert(finding["line"] - 1 + offset, "archgen_marker")
    marked = Path(scratch, "marked.cu")
    marked.write_text("\n".join(lines))
    return "archgen_marker" in output_of(*compiling, f"-I{path.parent}", "-E", marked)


def confirm(finding: dict, target: str) -> str:
    compiling = [NVCC, "-std=c++20", "--expt-relaxed-constexpr", "-x", "cu", *includes]
    compiling.append(f"-gencode=arch=compute_{target[3:]},code=compute_{target[3:]}")
    # On older targets nvcc stops at this attribute, before ptxas can judge the finding.
    prelude = Path(scratch, "prelude.h")
    prelude.write_text("#undef __cluster_dims__\n#define __cluster_dims__(...)\n")
    compiling += ["--pre-include", prelude]
    ptx = Path(scratch, "unit.ptx")
    ptx.unlink(missing_ok=True)
    assembling = [
        CUDA / "bin" / "ptxas",
        f"-arch={target}",
        "-O0",
        ptx,
        "-o",
        ptx.with_suffix(".o"),
    ]

    if finding["rule"] in ("missing-arch", "wrong-limit"):
        if not line_survives(finding, compiling, finding["rule"] == "missing-arch"):
            return "not confirmed"
        if finding["rule"] == "missing-arch":
            return "confirmed"
        threads = int(re.search(r" is (\d+),", finding["message"])[1])
        bound = f"__global__ void __launch_bounds__(256, {threads // 256}) k() {{}}"
        Path(scratch, "bound.cu").write_text(bound)
        output_of(*compiling, "-ptx", Path(scratch, "bound.cu"), "-o", ptx)
        return "confirmed" if "out of range" in output_of(*assembling) else "not confirmed"

    output_of(*compiling, "-ptx", finding["file"], "-o", ptx)
    if not ptx.exists():
        return "does not build alone"
    if finding["rule"] == "launch-bounds":
        # An instruction error would hide the warning, so the kernels' bodies are dropped.
        text = ptx.read_text()
        blocks, threads = re.search(r"(\d+) x (\d+) threads", finding["message"]).groups()
        bounds = re.findall(rf"\.maxntid {threads}\b.*\s+\.minnctapersm {blocks}\b", text)
        entries = "".join(f".entry k{n}() {bound} {{ ret; }}\n" for n, bound in enumerate(bounds))
        ptx.write_text(text[: text.index(".address_size")] + entries)
        if not bounds:
            return "not emitted"
        return "confirmed" if "out of range" in output_of(*assembling) else "not confirmed"

    opcode = finding["message"].split()[0]
    lines = ptx.read_text().split("\n")
    if not any(opcode in line for line in lines):
        return "not emitted"
    refusals = re.findall(r"line (\d+);.*(?:\.target|Advisory)", output_of(*assembling))
    # ptxas names the line on which a statement ends.
    statements = ("".join(lines[: int(line)][-12:]) for line in refusals)
    return "confirmed" if any(opcode in text for text in statements) else "not confirmed"


if __name__ == "__main__":
    includes = [each for each in sys.argv[1:] if each.startswith("-I")]
    trees = [each for each in sys.argv[1:] if each not in includes]
    audit = subprocess.run([ARCHGEN, "audit", "--format=json", *trees], stdout=subprocess.PIPE)
    findings = json.loads(audit.stdout)
    known = set(re.findall(r"'(sm_\w+)'", output_of(CUDA / "bin" / "ptxas", "--help")))
    pick = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        for kind in sorted(set(map(kind_of, findings))):
            group = [each for each in findings if kind_of(each) == kind]
            outcomes = Counter()
            for finding in pick.sample(group, min(SAMPLE_PER_KIND, len(group))):
                targets = sorted(known.intersection(finding["targets"]))
                target = pick.choice(targets) if targets else None
                outcome = confirm(finding, target) if target else "its targets predate this nvcc"
                outcomes[outcome] += 1
                if outcome != "confirmed":
                    print(f"  {outcome}: {finding['file']}:{finding['line']} on {target}")
            print(f"{kind}: {len(group)} findings; sample: {dict(outcomes)}", flush=True)
