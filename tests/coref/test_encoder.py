import shutil
import sys

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.pretrained import Pretrained
from splf_coref import find_chains
from splf_coref.choices import Menus
from splf_coref.documents import Document, Token
from splf_coref.encoder import components, vectors
from splf_coref.encoder.vectors import WordVectors
from splf_coref.features.dense import Dense, Term, picked
from splf_coref.features.links import Rows

TEXT = "Anna met Hugh at the market. She thanked him, and he smiled."


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return Pretrained.find(str(tiny_encoder))


def rows_of(encoder, words, order=slice(None)):
    return WordVectors(encoder, Document("", [Token(word, 0) for word in words], [], "text"))[
        np.r_[: len(words)][order]
    ]


def stories(model="antecedent", count=6):
    samples = splf.make_task("coref", model=model).demo(np.random.default_rng(0))
    groups = list(dict.fromkeys(sample.group for sample in samples))[:count]
    return [sample for sample in samples if sample.group in groups]


def test_a_word_gets_its_pieces_mean_and_its_first_pieces_attention(encoder):
    import torch

    ids = encoder.load("AutoTokenizer")("ab c def", return_tensors="pt")
    with torch.no_grad():
        whole = encoder.network(attn_implementation="eager")(**ids, output_hidden_states=True, output_attentions=True)
    rows = rows_of(encoder, ["ab", "c", "def"])
    for word, pieces in enumerate([slice(1, 3), slice(3, 4), slice(4, 7)]):
        expected = [whole.hidden_states[layer][0, pieces].mean(0).numpy() for layer in (1, 2)]
        assert rows["vectors"][word] == pytest.approx(np.array(expected), abs=5e-3)
    from_first = torch.cat(whole.attentions[:2], 1)[0, :, 1, 3:7].numpy()
    assert rows["offsets"][0].tolist() == [[1, 2, 2, 2][piece] for piece in from_first.argmax(1)]
    assert rows["weights"][0] == pytest.approx(from_first.max(1), abs=1e-3)


@pytest.mark.parametrize("length", [1, 95, 96, 97, 510, 511, 924, 925, 5000])
def test_windows_fit_and_cover_every_piece(length):
    reached = 0
    for seen, kept in vectors._windows(length, 510, 96):
        assert seen.stop - seen.start <= 510 and seen.start <= kept.start <= reached and kept.stop == seen.stop
        reached = kept.stop
    assert reached == length


def test_a_long_document_is_read_in_passages_and_odd_words_get_rows(encoder, monkeypatch):
    monkeypatch.setattr(vectors, "PASSAGE", 100)
    words = [*np.random.default_rng(0).choice(list("abcdefgh"), 245), "", "\u200b", "😀", "x" * 90, "[SEP]"]
    rows = rows_of(encoder, words, slice(None, None, -1))[::-1]
    assert len(rows) == 250 and np.isfinite(rows["vectors"]).all()
    monkeypatch.setattr(vectors, "PASSAGE", 4096)
    assert (rows[100:200] == rows_of(encoder, words[36:])[64:164]).all()


def test_components_are_centred_and_uncorrelated():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 6)) @ rng.normal(size=(6, 6)) * [1, 1, 1, 1, 1, 300] + 40
    projection = components._whitening(rows, 8)
    whitened = rows @ projection[:-1] + projection[-1]
    moments = whitened.T @ whitened / 500
    assert moments == pytest.approx(np.diag(np.diag(moments)), abs=1e-3)
    assert 0.9 < moments[0, 0] < 1 and not whitened[:, 6:].any()


def test_dense_features_are_what_is_scored():
    table = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
    terms = Term(2, 0.5, blocks=2), Term(1, 1.0, running=True)
    own, blocks = np.array([0, 1, 2, 0, 1]), np.array([[-1, 1, 0, 1, 0], [-1, 0, -1, 0, 0]])
    dense = Dense(terms, table, np.stack([picked(own, blocks[0]), picked(own, blocks[1])]))
    nothing = Rows(np.zeros(6, np.int64), np.empty(0, np.uint32), np.empty(0, np.float32))
    menus = Menus(np.array([0, 2, 5]), nothing, 6, np.empty(0), dense=dense)
    features = menus.features(np.array([0, 0, 1, 1, 1]), np.array([0, 1, 0, 1, 2])).toarray()
    assert features[[0, 4]].tolist() == [[0, 0, 0, 0, 0, 0], [0, 1.5, 2, 0, 0, 4]]
    w = np.random.default_rng(0).normal(size=6)
    assert menus.scored(w, np.arange(2))[2] == pytest.approx(features @ w)


def test_a_saved_model_keeps_its_encoder_and_needs_no_torch_for_cached_text(tiny_encoder, tmp_path, monkeypatch):
    folder, samples = shutil.copytree(tiny_encoder, tmp_path / "encoder"), stories()
    model = splf.train(splf.make_task("coref", encoder=str(folder)), samples, "cccp", epsilon=0.01)
    model.save(tmp_path / "model.splf")
    chains, links = find_chains(model, TEXT), [(each.h, each.score) for each in model.predict(samples)]
    assert ["Anna", "She"] in [[mention.text for mention in chain.mentions] for chain in chains]
    own = model.task.joint_feature(samples[5].x, None, links[5][0])
    assert own[:, 2**18 :].nnz and (own @ model.w)[0] == pytest.approx(links[5][1], abs=1e-4)

    vectors._reader.cache_clear()
    loaded = splf.load_model(tmp_path / "model.splf")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        assert find_chains(loaded, TEXT) == chains
        assert [(each.h, each.score) for each in loaded.predict(samples)] == links
        assert find_chains(loaded, "") == []
        with pytest.raises(splf.InputError, match="pip install"):
            find_chains(loaded, "Maud waited.")
    (folder / "notes.txt").write_text("Changed")
    with pytest.raises(splf.InputError, match="has changed since training"):
        find_chains(loaded, "Maud waited.")


def test_the_forest_model_refuses_an_encoder():
    with pytest.raises(splf.InputError, match="needs the antecedent model"):
        splf.train(splf.make_task("coref", model="forest", encoder="a/b"), stories("forest", 2), "cccp")


def test_a_folder_without_its_tokeniser_is_refused(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(splf.InputError, match=r"tokeniser's files|cannot be loaded"):
        rows_of(Pretrained.find(str(folder)), ["word"])
