"""archgen as users install it: away from the checkout."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.compilers import SCRIPTS, attempt, run
from support.facts import GENERATED, ROOT

pytestmark = pytest.mark.compiler

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository with the working tree's packaged files."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("archgen", "templates"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "arch_data.yaml", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy)
    for command in (["init"], ["add", "."], ["commit", "--message=copy"]):
        run(*GIT, *command, cwd=copy)
    return copy


def files_in(directory):
    return {
        path.relative_to(directory): path.read_bytes()
        for path in directory.rglob("*.*")
        if path.is_file()
    }


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_renders_the_committed_bytes(project, repository, source):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", repository)  # by way of the sdist
        (requirement,) = Path("dist").glob("*.whl")
        assert "archgen/py.typed" in zipfile.ZipFile(requirement).namelist()
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", requirement)
    run("venv/bin/archgen", "render", "--config", shutil.copy(ROOT / "archgen.toml", project))
    assert files_in(project / "generated") == files_in(GENERATED)


@pytest.mark.slow
def test_the_hook_and_clang_format_pass_together(cli, write, repository, tmp_path_factory):
    revision = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    formatter = {
        "id": "clang-format",
        "name": "clang-format",
        "entry": f"{SCRIPTS / 'clang-format'} -i",
        "language": "system",
        "types_or": ["c", "c++", "cuda"],
    }
    repos = [
        {"repo": "local", "hooks": [formatter]},
        {"repo": str(repository), "rev": revision, "hooks": [{"id": "archgen-check"}]},
    ]
    write(".pre-commit-config.yaml", json.dumps({"repos": repos}))
    write("archgen.toml", '[[output]]\ndir = "gpu"')
    run("git", "init")
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit"))}
    for _ in range(2):
        cli("render")
        run("git", "add", ".")
        assert run(SCRIPTS / "pre-commit", "run", env=environment).count("Passed") == 2

    run("git", "rm", "--force", "gpu/tma.h")
    result = attempt(SCRIPTS / "pre-commit", "run", env=environment)
    assert (result.returncode, "gpu/tma.h: missing" in result.stdout) == (1, True)


STYLES = [
    "LLVM",
    "GNU",
    "{BasedOnStyle: Google, ColumnLimit: 40, IndentPPDirectives: BeforeHash, UseTab: Always}",
    "{SpacesInLineCommentPrefix: {Minimum: 3}, MaxEmptyLinesToKeep: 0, InsertBraces: true}",
]


@pytest.mark.parametrize("style", STYLES)
def test_clang_format_changes_nothing(project, style):
    shutil.copytree(GENERATED, "gpu")
    headers = [path for path in Path("gpu").rglob("*.*") if path.suffix in (".h", ".hpp", ".cuh")]
    assert len(headers) > 10
    run(SCRIPTS / "clang-format", "-i", f"--style={style}", *headers)
    assert files_in(project / "gpu") == files_in(GENERATED)


@pytest.mark.parametrize("style", STYLES[:3])
def test_a_banner_that_clang_format_wrapped_is_still_ours(cli, write, style):
    name = "launch_bounds_utils.h"
    text = (GENERATED / "presets/vllm" / name).read_text().removeprefix("// clang-format off\n")
    header = write(name, text)
    run(SCRIPTS / "clang-format", "-i", f"--style={style}", header)
    assert name not in header.read_text().splitlines()[0]
    assert f"wrote {name}" in cli("render", "--out", ".", "--preset", "vllm").err
