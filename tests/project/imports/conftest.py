import pytest

import evalstudio


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as created:
        yield created


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
