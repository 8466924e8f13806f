import pytest
from fleet import Fleet
from programs import BIN


@pytest.fixture
def fleet(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Fleet(BIN / "whorl", tmp_path) as started:
        yield started
