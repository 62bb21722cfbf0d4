"""Compares a vendor's facts with what its compiler says."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..model.gpu import TargetInfo
from ..progress import counted
from ..vendors.compiler import Compiler, Reading, Result, Verdict
from ..vendors.interface import Vendor


def verify(vendor: Vendor, compiler: Compiler) -> list[Result]:
    """Checks each target that both know. Several run at once, as each waits on the compiler."""
    results = list(compiler.check_target_list())
    infos = [info for target, info in vendor.targets.items() if target in compiler.targets]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        batches = pool.map(partial(_check_target, compiler), infos)
        for batch in counted(batches, len(infos), f"{compiler}: target"):
            results += batch
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _check_target(compiler: Compiler, info: TargetInfo) -> list[Result]:
    results = [_check_limit(compiler, info, reading) for reading in compiler.limits(info)]
    for name, verdicts in compiler.features(info).items():
        by_probe = [_check_feature(compiler, info, name, verdict) for verdict in verdicts]
        results.append(next((each for each in by_probe if each.state == "mismatch"), by_probe[0]))
    return results


def _check_limit(compiler: Compiler, info: TargetInfo, reading: Reading) -> Result:
    fact, stated, measured, why_not = reading
    if why_not:
        return Result("unchecked", info.target, fact, why_not)
    if stated == measured:
        return Result("passed", info.target, fact)
    problem = f"the database says {_shown(stated)}, {compiler.name} says {_shown(measured)}"
    return Result("mismatch", info.target, fact, problem)


def _shown(value: object) -> object:
    return f"[{', '.join(map(str, value))}]" if type(value) is tuple else value


def _check_feature(compiler: Compiler, info: TargetInfo, name: str, verdict: Verdict) -> Result:
    is_stated = info.has(name, compiler.cuda)
    if verdict.state == "untried":
        return Result("unchecked", info.target, name, verdict.message)
    if verdict.state == "unclear" and not is_stated:
        return Result("unchecked", info.target, name, f"the probe fails: {verdict.message}")
    if is_stated == (verdict.state == "has"):
        return Result("passed", info.target, name)
    accepts = f"{compiler.name} {compiler.accepts} it"
    says = f"{compiler.name} says: {verdict.message}"
    problem = {
        "has": f"the database says it lacks this feature, but {accepts}",
        "lacks": f"the database says it has this feature, but {says}",
        "unclear": f"{compiler.probe_is_wrong}; {says}",
    }[verdict.state]
    probe = f" (probe: {verdict.probe})" if verdict.probe else ""
    return Result("mismatch", info.target, name, problem + probe)
