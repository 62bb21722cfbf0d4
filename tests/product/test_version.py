"""A version stands for one rendering, so that users can pin it."""

import hashlib

from support.facts import GENERATED, table, version

import archgen


def test_the_generated_files_are_those_recorded_for_this_version():
    files = sorted(path for path in GENERATED.rglob("*") if path.is_file())
    digest = hashlib.sha256("".join(path.read_text() for path in files).encode()).hexdigest()
    *earlier, newest = table("versions")
    assert (newest["version"], newest["sha256"]) == (archgen.__version__, digest), (
        "the rendering has changed: raise __version__, and add its row to tests/data/versions.csv"
    )
    assert all(version(row["version"]) < version(newest["version"]) for row in earlier)
