from pathlib import Path

import pytest

import archgen


@pytest.fixture(scope="session")
def overlay():
    return Path(__file__).parent / "tunings.yaml"


@pytest.fixture(scope="session")
def headers(overlay, tmp_path_factory):
    """The option that finds a rendering of tunings.yaml."""
    directory = tmp_path_factory.mktemp("tunings")
    files = ["tunings.h", "tunings/attention.h"]
    for name, text in archgen.render_headers(files=files, database=archgen.load(overlay)).items():
        (directory / name).parent.mkdir(exist_ok=True, parents=True)
        (directory / name).write_text(text)
    return f"-I{directory}"
