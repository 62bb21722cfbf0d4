"""Which headers the tunings get, and how large they are."""

import pytest
from support.compilers import host_program, run

TUNING = "  {}:\n    choices: [{{threads: 32}}]\n"
USE = """#include "tunings.h"
static_assert(archgen::choice_index<archgen::tunings::copy>(archgen::arch(80), {80}) == 0);
int main() {}"""


def test_a_header_grows_with_the_choices_and_not_with_the_keys_product(cli, write, project):
    def size(key_count):
        keys = ", ".join(f"k{at}: [1, 2, 3, 4]" for at in range(key_count))
        choices = "".join(f"      - {{when: {{k{x}: 1}}, tile: {x}}}\n" for x in range(key_count))
        table = f"    keys: {{{keys}}}\n    threads: 32 * k0 + tile\n    choices:\n{choices}"
        cli("render", "--out=o", "--data", write("gpus.yaml", f"tunings:\n  t:\n{table}"))
        return (project / "o/tunings/t.h").stat().st_size

    assert size(12) < 2 * size(6)


def test_a_removed_tunings_header_is_stale(cli, write, project):
    options = ("--out=o", "--data=gpus.yaml")
    write("gpus.yaml", "tunings:\n" + TUNING.format("copy") + TUNING.format("fill"))
    cli("render", *options)
    write("gpus.yaml", "tunings:\n" + TUNING.format("copy"))
    cli("render", *options, "--prune")
    assert not (project / "o/tunings/fill.h").exists()
    cli("check", *options)


@pytest.mark.compiler
@pytest.mark.parametrize("mine", ["tunings", "tunings/copy.h", "tunings/detail/launch.h"])
def test_tunings_h_holds_everything_where_the_project_has_taken_a_path(cli, write, project, mine):
    taken = write(mine, "int mine;")
    options = ("--out=.", "--data", write("gpus.yaml", "tunings:\n" + TUNING.format("copy")))
    assert f"{mine}: note: this file is yours" in cli("render", *options).err
    cli("check", *options)
    assert taken.read_text() == "int mine;"
    assert run(host_program(project, USE, "-std=c++17")) == ""


@pytest.mark.compiler
def test_two_tunings_whose_names_differ_only_in_case(cli, write, project):
    data = write("gpus.yaml", "tunings:\n" + TUNING.format("Copy") + TUNING.format("copy"))
    assert "named alike" in cli("render", "--out=.", "--data", data).err
    assert run(host_program(project, USE, "-std=c++17")) == ""
