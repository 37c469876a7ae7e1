import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# The model hub's client reads this once, on import.
os.environ["HF_HUB_OFFLINE"] = "1"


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


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a random BERT of three layers, whose word pieces are letters."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("tiny-encoder")
    letters = "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters), *".,"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=128).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "max_position_embeddings": 128}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=3, initializer_range=0.3, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
