"""Runs the manual.

A code block whose first line is a comment with a file's name is saved under that name. Each
`console` block's commands run, and must print the lines shown, whole and in order. Other lines may
lie between them. `...` stands for any text, and any run of spaces for another.
"""

import os
import re
import shutil

import pytest
from support.compilers import CUDA, SCRIPTS, attempt, clang, lld
from support.facts import GENERATED, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *ROOT.glob("examples/*/README.md")]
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
    for language, text in BLOCK.findall(page.read_text()):
        if name := FILE_NAME.match(text):
            write(name[1], text)
        for entry in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else []:
            command, _, shown = entry.partition("\n")
            expected = re.search(r"# exits with (\d)", command)
            result = attempt("bash", "-c", command, env=environment)
            assert result.returncode == int(expected[1] if expected else 0), result.stdout
            assert first_unprinted(shown, result.stdout) is None, f"{command}\n{result.stdout}"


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
