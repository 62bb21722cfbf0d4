import gc
import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from support import compilers
from support.compilers import CUDA, attempt, run

from archgen.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--quick", action="store_true", help="skip the tests marked compiler")


def why_left_out(item):
    """The reason why the options leave a test out; None if they do not."""
    if item.config.getoption("--quick") and item.get_closest_marker("compiler"):
        return "--quick runs no compiler"
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        return "it is slow; pass --slow"
    return None


def pytest_collection_modifyitems(items):
    # The slow tests go first, so that no worker ends the run alone on one of them.
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)
    for item in items:
        if reason := why_left_out(item):
            item.add_marker(pytest.mark.skip(reason=reason))


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all the collected tests


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    compilers.are_allowed = item.get_closest_marker("compiler") is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    may_skip = item.get_closest_marker("gpu") or why_left_out(item)
    if report.skipped and os.environ.get("CI") and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"only GPU tests may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def project(tmp_path, tmp_path_factory, monkeypatch):
    """Every test runs in an empty directory, and shares a cache of compiled templates."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARCHGEN_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    return tmp_path


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs archgen, and asserts its exit code unless `status` is None."""

    def run_archgen(*arguments, status=0):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        result = Result(code, *capsys.readouterr())
        assert status in (None, code), result
        return result

    return run_archgen


@pytest.fixture
def write():
    def write_file(name, content, *, executable=False):
        path = Path(name).absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if executable:
            path.chmod(0o755)
        return path

    return write_file


@pytest.fixture(scope="session")
def gpu():
    """The first GPU's target, as its driver names it."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", "--id=0"]
    if not shutil.which("nvidia-smi") or attempt(*query).returncode:
        pytest.skip("needs an NVIDIA GPU, and nvidia-smi finds none")
    return "sm_" + run(*query).strip().replace(".", "")


@pytest.fixture(scope="session")
def gpu_nvcc():
    # The system's toolkit is the one that suits its driver.
    return shutil.which("nvcc") or CUDA / "bin" / "nvcc"
