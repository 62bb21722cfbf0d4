"""Runs the manual.

A code block whose first line is a comment with a file's name is saved under that name. Each
`console` block's commands run, and must print the lines shown, whole and in order. Other lines may
lie between them. `...` stands for any text, and any run of spaces for another.
`sh` blocks need a GPU or a network; those of two pages run as GPU tests.
"""

import os
import re
import runpy
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from support.compilers import CUDA, SCRIPTS, attempt, clang, gencode, lld, run
from support.facts import DATA, GENERATED, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("examples/*/README.md")]
TASKS = ROOT / "docs" / "tasks"
BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```$")
FILE_NAME = re.compile(r"(?:#|//|\{#) (\w[\w/.-]*\.\w+)(?: #\})?\n")


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.compiler
@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in p.read_text()], ids=name_of)
def test_the_commands_print_what_the_page_shows(write, project, page):
    if page.is_relative_to(ROOT / "examples"):
        shutil.copytree(page.parent, project, dirs_exist_ok=True)
    if "clang-22" in page.read_text():
        clang()
        lld()
    environment = os.environ | {"PATH": f"{SCRIPTS}:{CUDA / 'bin'}:{os.environ['PATH']}"}
    for language, text in blocks_of(page, write):
        for entry in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else []:
            command, _, shown = entry.partition("\n")
            expected = re.search(r"# exits with (\d)", command)
            result = attempt("bash", "-c", command, env=environment)
            assert result.returncode == int(expected[1] if expected else 0), result.stdout
            assert first_unprinted(shown, result.stdout) is None, f"{command}\n{result.stdout}"


@pytest.fixture
def pytorch_setup(write, monkeypatch):
    """Runs the page's setup.py on a machine with no GPU, and returns each extension's flags."""
    list(blocks_of(TASKS / "pytorch.md", write))
    monkeypatch.setenv("PATH", str(CUDA / "bin"))
    monkeypatch.delenv("TORCH_CUDA_ARCH_LIST", raising=False)

    def run_setup(hip=None):
        stand_in = Mock(**{"version.hip": hip})
        for name in ("torch", "torch.utils.cpp_extension", "setuptools"):
            monkeypatch.setitem(sys.modules, name, stand_in)
        runpy.run_path("setup.py")
        calls = stand_in.CUDAExtension.call_args_list
        return {call.args[0]: call.kwargs["extra_compile_args"]["nvcc"] for call in calls}

    return run_setup


@pytest.mark.compiler
def test_the_pytorch_page_names_the_variable_where_there_is_no_gpu(pytorch_setup):
    with pytest.raises(SystemExit, match="Set TORCH_CUDA_ARCH_LIST"):
        pytorch_setup()


@pytest.mark.compiler
def test_the_pytorch_page_gives_each_extension_its_flags(pytorch_setup, monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "7.0 8.0 9.0")
    assert pytorch_setup() == {
        "acme._common": [gencode("80"), gencode("90")],
        "acme._hopper": [gencode("90a")],
    }
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx942;gfx1300")
    flags = ["--offload-arch=gfx942", "--offload-arch=gfx1300"]
    assert pytorch_setup(hip="7.0") == {"acme._common": flags}


def test_the_tuning_page_shows_what_was_measured(cli, write):
    blocks = list(blocks_of(TASKS / "tuning.md", write))
    result = cli("tune", "multiply", "--from", DATA / "timings" / "multiply.csv")
    assert next(text for language, text in blocks if language == "text") in result.err
    assert Path("tuned/h200.yaml").read_text().partition("      choices:")[2] in result.out
    gain = float(re.search(r"([\d.]+)x as fast", result.err)[1])
    assert f"{gain:.1f} times as fast" in " ".join(PAGES[0].read_text().split())


@pytest.mark.gpu
@pytest.mark.compiler
def test_the_tuning_page_on_a_gpu(write, project, gpu):
    run_shell_blocks(TASKS / "tuning.md", write)
    assert "24 candidates at 7 sizes" in (project / "tuned/h100.yaml").read_text()
    assert (project / "h100.png").exists()


@pytest.mark.gpu
@pytest.mark.compiler
def test_the_pytorch_page_on_a_gpu(write, project, gpu, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("PIP_TARGET", str(project / "site"))
    monkeypatch.setenv("PYTHONPATH", str(project / "site"), prepend=os.pathsep)
    run_shell_blocks(TASKS / "pytorch.md", write)
    ask = "import acme; print(acme._hopper.runs_here())"
    assert run(sys.executable, "-c", ask).split()[-1] == str(gpu == "sm_90")


def run_shell_blocks(page, write):
    for language, text in blocks_of(page, write):
        if language == "sh":
            run("bash", "-ec", text)


def blocks_of(page, write):
    """Yields each block's language and text. One that names a file is saved first."""
    for language, text in BLOCK.findall(page.read_text()):
        if name := FILE_NAME.match(text):
            write(name[1], text)
        yield language, text


def first_unprinted(shown, printed):
    left = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(lambda x: x.strip(". "), shown.splitlines()):
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        if not any(re.fullmatch(pattern, each) for each in left):
            return line
    return None


@pytest.mark.parametrize(
    ("shown", "is_true"),
    [("a b\nd", True), ("a ...\n...\nd", True), ("a", False), ("b", False), ("d\nc", False)],
)
def test_a_page_cannot_show_part_of_a_line_as_the_whole(shown, is_true):
    assert (first_unprinted(shown, "a  b\nc\nd\n") is None) == is_true


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_excerpt_is_real_output():
    excerpt = next(text for kind, text in BLOCK.findall(PAGES[0].read_text()) if kind == "c")
    header = (GENERATED / "arch.h").read_text()
    assert [part for part in excerpt.split("...\n") if part not in header] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_to_sections_lead_to_a_heading(page):
    for file, section in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (file or page.name)).read_text())
        assert section in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
