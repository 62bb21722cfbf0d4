"""A made-up vendor joins through the interface alone."""

import pytest
from support.preprocessors import assert_values

import archgen
from archgen.documents.inheritance import Inheritance, sources_of
from archgen.documents.readers import list_of, matching, record, table
from archgen.model.flags import Flags
from archgen.model.gpu import MACRO_LIMITS, Architecture, Feature, TargetInfo
from archgen.model.versions import Toolkits
from archgen.vendors import entries, registry
from archgen.vendors.interface import Vendor

LIMITS = ("warp_size", *MACRO_LIMITS)
TARGET = matching("zx[0-9]+", "write zx and a number")
ENTRY = {
    "name": entries.NAME,
    "like": TARGET,
    "products": list_of(entries.NAME),
    "features": list_of(entries.KEYWORD),
    "macros": entries.MACROS,
    **dict.fromkeys(LIMITS, entries.SIZE),
}
OVERLAY = """
macros: {TILE: 64}
zenith:
  features:
    dot8: {summary: Dot products of bytes}
  architectures:
    zx1:
      name: Dawn
      products: [Zenith Z100]
      warp_size: 16
      max_threads_per_sm: 512
      max_blocks_per_sm: 8
      registers_per_sm: 16384
      shared_memory_per_sm: 96 KiB
      max_shared_memory_per_block: 32 KiB
    zx2:
      name: Noon
      like: zx1
      products: [Zenith Z200 Pro]
      max_threads_per_sm: 768
      features: [dot8]
      macros: {TILE: 16}
"""


class Zenith(Vendor):
    name = "Zenith"
    brands = ("zenith",)
    target_prefix = "zx"
    target_pattern = "zx[0-9]+"
    section = "zenith"
    schema = {  # noqa: RUF012
        "architectures": table(TARGET, record(ENTRY)),
        "features": table(entries.KEYWORD, record({"summary": entries.SUMMARY})),
    }
    limits = inheritable = LIMITS
    formats = ("zcc", "cmake")

    @classmethod
    def build(cls, merged):
        features = merged.document.get("features")
        described = merged.document.get("architectures")
        gpus, targets = {}, {}
        for target, entry in described.items():
            limits = Inheritance(described, LIMITS).limits_of(target)
            gpus[target] = Architecture(
                **entries.architecture_fields(target, entry),
                **{name: limit.value for name, limit in limits.items()},
                sources=sources_of(entry, limits, (*LIMITS, "features"), {}),
            )
            has = dict.fromkeys(entry.bare_at("features"), Toolkits())
            targets[target] = TargetInfo(target, gpus[target], Toolkits(), has)
        return cls(
            architectures=gpus,
            targets=targets,
            features={x: Feature(**entries.feature_fields(x, features[x])) for x in features},
        )

    def spell(self, images, notes, format):
        if format == "zcc":
            return Flags(tuple(f"-mchip={image}" for image in images), tuple(notes), " ")
        return Flags(tuple(map(str, images)), tuple(notes), ";")


@pytest.fixture(autouse=True)
def zenith(write):
    write("gpus.yaml", OVERLAY)
    write("archgen.toml", 'data = ["gpus.yaml"]')
    registry.VENDORS.append(Zenith)
    yield
    registry.VENDORS.remove(Zenith)


def test_list(cli):
    assert cli("list", "--zenith").out == (
        "arch  name  warp  threads/SM  shared/block  products\n"
        "zx1   Dawn  16    512         32 KiB        Zenith Z100\n"
        "zx2   Noon  16    768         32 KiB        Zenith Z200 Pro\n"
    )
    everything = cli("list").out
    assert everything.index("sm_90") < everything.index("gfx942") < everything.index("zx1")
    assert [each["target"] for each in cli("list", "--zenith", "--json").json()] == ["zx1", "zx2"]
    assert "zx1" not in cli("list", "--json").out


def test_show(cli):
    shown = cli("show", "Z200 Pro", "--json").json()
    assert (shown["target"], shown["warp_size"], shown["max_threads_per_sm"]) == ("zx2", 16, 768)
    assert (shown["features"], shown["macros"]) == (["dot8"], {"TILE": "16"})
    text = cli("show", "ZX2").out
    assert text.startswith("zx2: Noon\nproducts: Zenith Z200 Pro\n")
    assert "inherited from zx1" in text
    assert '"zx3" is not in the database' in cli("show", "zx3", status=2).err


def test_flags(cli):
    assert cli("flags", "zx1;Zenith Z200 Pro").out == "-mchip=zx1 -mchip=zx2\n"
    assert cli("flags", "Noon Dawn", "--format=cmake").out == "zx2;zx1\n"
    assert cli("flags", "zx1 zx2", "--supported=zx1", "--format=zcc").out == "-mchip=zx1\n"
    narrowed = cli("flags", "zx1 zx2", "--needs=dot8")
    assert (narrowed.out, narrowed.err) == ("-mchip=zx2\n", "no code for zx1, which lacks dot8\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["flags", "8.0;zx1", "--cuda=13.0"], '"zx1" is Zenith\'s'),
        (["flags", "zx1;gfx942"], "a list is for one vendor"),
        (["flags", "zx1", "--format=torch"], "use the format zcc or cmake"),
        (["flags", "8.0", "--format=zcc", "--cuda=13.0"], "zcc cannot build for NVIDIA"),
        (["occupancy", "zx1", "--registers=32"], "is Zenith's"),
        (["add", "zx3", "--like=zx2"], "no compiler for Zenith"),
    ],
)
def test_what_it_cannot_do_is_refused(cli, arguments, message):
    assert message in cli(*arguments, status=2).err


def test_the_python_api():
    database = archgen.load("gpus.yaml")
    assert archgen.lookup("Z100", database=database).architecture.macros == {"TILE": "64"}
    assert archgen.arch_flags("Dawn", database=database).items == ("-mchip=zx1",)


@pytest.mark.compiler
def test_its_features_and_macros_reach_arch_h(cli, project):
    cli("render", "--out=gpu")
    for macros, has_dot8, tile in (({"__zx1__": 1}, 0, 64), ({"__zx2__": 1}, 1, 16)):
        expected = {"ARCHGEN_HAS(DOT8)": has_dot8, "ARCHGEN_TILE": tile}
        assert_values(project / "gpu/arch.h", macros, expected)
