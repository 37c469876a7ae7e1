import importlib
import re
import runpy
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "spl_framework.sklearn", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[sklearn\]"'):
        importlib.import_module("spl_framework.sklearn")


def test_the_illustration_shows_the_easy_set_growing_as_K_falls(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["easy_set.py", str(tmp_path / "easy.png")])
    steps = runpy.run_path(str(ROOT / "examples/easy_set.py"))["steps"]
    assert steps[0].K > steps[-1].K and steps[0].easy.mean() < 0.6 and steps[-1].easy.all()
    assert Image.open(tmp_path / "easy.png").width > 1000


def test_the_manuals_examples_run():
    pytest.importorskip("sklearn")
    manual = (ROOT / "docs/start/self-pacing-anything.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["result"].model == pytest.approx(names["points"].mean())
    assert (names["classes"] == names["y"]).mean() > 0.95
