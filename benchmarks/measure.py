"""Timing and reporting for the benchmarks."""

import os
import statistics
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = Path(sys.executable).parent
CUDA = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")
CUTLASS = ROOT / ".tools" / "cutlass"
ARCHGEN = SCRIPTS / "archgen"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def once(*commands: list[object], statuses: tuple[int, ...] = (0,), **environment: str) -> Cost:
    """Runs the commands one after another. The memory is the largest peak among them."""
    start, peak = time.perf_counter(), 0
    for command in commands:
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"failed: {' '.join(map(str, command))[:300]}")
        peak = max(peak, usage.ru_maxrss)
    return Cost(time.perf_counter() - start, peak / 1024)


def in_turns(rounds: int, *jobs) -> list[Cost]:
    """Each job's median. They take turns, so that a busy spell costs all of them alike."""
    samples = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Cost(*map(statistics.median, zip(*each, strict=True)))
        for each in zip(*samples, strict=True)
    ]


def report(name: str, ours: float, theirs: float, unit: str, peer: str, most: float | None) -> None:
    ratio = ours / theirs
    verdict = "" if most is None else f"{'holds' if ratio <= most else 'MISSES'} <= {most:.3g}"
    costs = f"{ours:9.1f} {unit:2} {theirs:9.1f} {unit:2}"
    print(f"{name:38} {costs}  {peer:32} {ratio:7.3f}  {verdict}", flush=True)


def report_time(name: str, ours: Cost, theirs: Cost, peer: str, most: float | None) -> None:
    report(name, ours.seconds * 1000, theirs.seconds * 1000, "ms", peer, most)


def report_growth(name: str, large: Cost, small: Cost) -> None:
    report_time(f"{name}, time", large, small, "a tenth of the size", 10)
    report(f"{name}, memory", large.megabytes, small.megabytes, "MB", "a tenth of the size", 10)
