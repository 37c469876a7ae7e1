import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path_factory):
    """A data set's name must never reach a public address, or the user's cache."""
    monkeypatch.setenv("SPLF_DATA_MIRROR", "none")
    monkeypatch.setenv("SPLF_DATA_CACHE", str(tmp_path_factory.getbasetemp() / "data-cache"))


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("SPLF_TEST_DATA"):
        pytest.skip("SPLF_TEST_DATA is not set")
    return Path(os.environ["SPLF_TEST_DATA"]).resolve()
