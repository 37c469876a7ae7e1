import shutil
from pathlib import Path

import pytest


@pytest.fixture
def notes(tmp_path, monkeypatch):
    """The arguments that train the task of notes.py, in a folder that holds it and its data."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).with_name("notes.py"), tmp_path)
    Path("data").mkdir()
    for name, text in {"a1": "1 -1", "a2": "1 -2", "b1": "-1 1", "b2": "-2 1"}.items():
        Path(f"data/{name}.txt").write_text(text)
    return "--task", "notes.py", "--solver", "cccp", "--data", "data"
