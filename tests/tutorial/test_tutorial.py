import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs/extending/tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(
    r"^From \[`[^`]+`\]\(\.\./\.\./(examples/splf-bags/\S+)\):\n\n```\w+\n(.*?)^```$", TUTORIAL, re.M | re.S
)


def test_every_block_names_its_source():
    assert 2 * len(BLOCKS) == TUTORIAL.count("```") > 0


@pytest.mark.parametrize(("source", "code"), BLOCKS, ids=[source for source, _ in BLOCKS])
def test_a_block_stands_verbatim_in_its_source(source, code):
    assert "\n" + code in "\n" + (ROOT / source).read_text(encoding="utf-8")
