"""Which image each GPU gets, and the names that people know GPUs by."""

import re

import pytest
from support.compilers import as_gencode
from support.facts import table

import archgen
from archgen.model.versions import Version
from archgen.vendors.nvidia.lists.formats import as_built
from archgen.vendors.nvidia.lists.resolve import resolve
from archgen.vendors.nvidia.loading import Binary


@pytest.fixture
def coverage(cli):
    def rows(text, cuda, *options):
        answer = cli("flags", text, "--cuda", cuda, "--coverage", "--json", *options).json()
        return {row["gpu"].removeprefix("sm_"): row for row in answer}

    return rows


def test_every_recorded_launch_on_an_h100():
    facts = archgen.load().nvidia
    for row in table("images"):
        flags = " ".join(map(as_gencode, row["images"].split()))
        images, _ = as_built(resolve(facts, flags, Version(13, 0)).images, "nvcc")
        image = Binary(facts, images).loaded_on(facts.architectures[90]).image
        assert (image.compiled_for.bare if image else "none") == row["loaded"], row


def test_the_table(cli):
    lines = cli("flags", "8.0;9.0a;10.3f;12.1+PTX;101-virtual", "--cuda=12.9", "--coverage").out
    runs = {}
    for line in lines.splitlines()[1:]:
        runs.setdefault(line.split()[2], []).append(int(line.split()[0][3:]))
    assert runs["natively"] == [80, 86, 88, 89, 90, 103, 107, 121]
    assert runs["perhaps"] == [87]
    assert runs["by"] == [101, 110, 120]
    assert {75, 100} < set(runs["not"])
    assert re.search(r"sm_120 .* compute_101 \(driver for CUDA 12.9\+\) +RTX 5090", lines)


def test_ptx_comes_before_a_disputed_cubin_and_names_its_driver(coverage):
    assert coverage("8.0+PTX", "12.8")["87"] == {
        "gpu": "sm_87",
        "name": "Ampere",
        "products": ["Jetson Orin"],
        "runs": "jit",
        "image": "compute_80",
        "driver": "12.8",
    }


def test_a_renamed_chip_is_one_gpu(coverage):
    assert coverage("101a-virtual", "12.9")["110"]["image"] == "compute_101a"
    assert coverage("10.1a", "12.9")["110"]["runs"] == "disputed"
    rows = coverage("10.0;11.0a", "13.0")
    assert rows["101"]["image"] == rows["110"]["image"] == "sm_110a"


def test_the_cubin_that_a_format_adds_counts(coverage):
    assert coverage("90-virtual", "13.0")["90"]["runs"] == "jit"
    assert coverage("90-virtual", "13.0", "--format=torch")["90"]["runs"] == "native"


def test_plain_ptx_that_comes_with_a_variant_reaches_later_gpus(coverage):
    assert coverage("-arch=sm_90a", "13.0")["120"]["image"] == "compute_90"


# From NVIDIA's list of CUDA GPUs, and as nvidia-smi prints them.
PRODUCTS = {
    "H100": 90,
    "NVIDIA H100 80GB HBM3": 90,
    "NVIDIA A100-SXM4-80GB": 80,
    "a10": 86,
    "RTX 4090": 89,
    "rtx4090": 89,
    "NVIDIA GeForce RTX 3080 Ti": 86,
    "NVIDIA RTX 6000 Ada Generation": 89,
    "NVIDIA RTX PRO 6000 Blackwell Server Edition": 120,
    "Tesla T4": 75,
    "L4": 89,
    "Orin": 87,
    "Jetson AGX Orin": 87,
    "Jetson Orin Nano": 87,
    "Thor": 110,
    "B300": 103,
    "DGX Spark": 121,
    "NVIDIA A10G": 86,
    "NVIDIA A10-24Q": 86,
    "NVIDIA H20-3e": 90,
    "NVIDIA H800 PCIe": 90,
    "NVIDIA A800-SXM4-80GB": 80,
    "NVIDIA L20": 89,
    "NVIDIA T4G": 75,
    "Tesla V100S-PCIE-32GB": 70,
    "NVIDIA GeForce GTX 1660 SUPER": 75,
    "NVIDIA GH200 144G HBM3e": 90,
    "NVIDIA GeForce RTX 4090 D": 89,
    "NVIDIA GeForce RTX 2080 with Max-Q Design": 75,
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_stands_for_its_architecture(cli, name):
    number = PRODUCTS[name]
    cuda = "12.9" if number == 70 else "13.0"
    assert cli("show", name, "--json").json()["target"] == f"sm_{number}"
    assert cli("occupancy", name, "--registers=32", "--json").json()["target"] == f"sm_{number}"
    flags = cli("flags", f"{name} 12.1a", f"--cuda={cuda}", "--format=cmake").out
    assert flags == f"{number}-real;121a-real\n"


def test_lists_of_products(cli):
    def listed(text, cuda="13.0"):
        return cli("flags", text, "--cuda", cuda, "--format=cmake").out.strip()

    assert listed("A100;L40S;Orin") == "80-real;87-real;89-real"
    assert listed("RTX 3090, H100+PTX Turing") == "75;86-real;90"
    assert listed("Thor", "12.9") == "101-real"


@pytest.mark.parametrize(
    ("word", "advice"),
    [("H10", 'did you mean "H100"'), ("Tahoe", "a generation or a product"), ("8", "mean 8.0")],
)
def test_only_a_close_name_is_suggested(cli, word, advice):
    assert advice in cli("flags", word, "--cuda=13.0", "--drop-unsupported", status=2).err
