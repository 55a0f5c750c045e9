import pytest

from tests.support.workspace import Scratch


@pytest.fixture(autouse=True)
def _hidden_home(tmp_path, monkeypatch):
    """As by default, the copies lie in a hidden folder, which some tools would skip."""
    monkeypatch.setenv("HEXACORE_HOME", str(tmp_path / "user" / ".hexacore"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def shop(tmp_path):
    """An empty repository with a space in its path."""
    root = tmp_path.resolve() / "code" / "my shop"
    root.mkdir(parents=True)
    scratch = Scratch(root)
    scratch.git("init", "-q", "-b", "main")
    return scratch
