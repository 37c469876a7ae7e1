"""Every built-in plugin obeys its laws. SPLF_LAW_EXAMPLES=50 tries as many cases as `splf check` does."""

import os

import pytest

from spl_framework.registry.entries import GROUPS, OWN_DISTRIBUTION, distribution_of, entries_of
from spl_framework.testing import check

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("SPLF_LAW_EXAMPLES", 10))
BUILT_IN = [entry.name for kind in GROUPS for entry in entries_of(kind) if distribution_of(entry) == OWN_DISTRIBUTION]


@pytest.mark.parametrize("name", [*BUILT_IN, "spl:pace=linear,rescale=false", "cccp:tight=true"])
def test_laws(name):
    reports = check(name, examples=EXAMPLES)
    verdicts = [verdict for report in reports for verdict in report.verdicts]
    assert all(report.passed for report in reports), "\n\n".join(str(each) for each in verdicts if each.failure)
    assert sum(verdict.status == "passed" for verdict in verdicts) > len(verdicts) / 2
