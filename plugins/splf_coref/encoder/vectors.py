"""What a pretrained encoder makes of each word: two layers' vectors, and the word that each attention head picks."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from spl_framework import AnyArray, InputError, IntArray
from spl_framework.pretrained import Pretrained, cached_arrays
from splf_coref.documents import Document
from splf_coref.tokens import STRAIGHT

_RECIPE = "coref words, version 1"
PASSAGE = 4096
"""A document is cached in passages of this many words."""
_CONTEXT = 64  # Words on each side of a passage.
_WINDOW = 512
_MOST_PIECES = 16
_CLINGS = re.compile(r"[.,;:!?)\]”’%]+|['’](s|d|m|ll|re|ve)|n['’]t|-", re.IGNORECASE)
_OPENS = frozenset("“‘([-")


class WordVectors:
    """A document's rows in the cache, which stay on disk until they are asked for.

    A row has ``vectors``, of the lower and the upper layer. For each attention head it has ``offsets``, to the other
    word that gets most attention, and ``weights``, which say how much.
    """

    def __init__(self, model: Pretrained, document: Document) -> None:
        self._paths = encode(model, [document])

    def __getitem__(self, tokens: IntArray) -> AnyArray:
        passages = tokens // PASSAGE
        places = tokens % PASSAGE + _CONTEXT * (passages > 0)
        # No map is kept, since each holds a file open.
        parts = [np.load(self._paths[each], "r").take(places[passages == each]) for each in np.unique(passages)]
        return np.concatenate(parts).take(np.argsort(np.argsort(passages, kind="stable")))


def encode(model: Pretrained, documents: Iterable[Document]) -> list[Path]:
    """Fill the cache. Gives the file of each passage."""
    passages = [
        [token.word for token in document.tokens[max(first - _CONTEXT, 0) : first + PASSAGE + _CONTEXT]]
        for document in documents
        for first in range(0, len(document.tokens), PASSAGE)
    ]
    return cached_arrays(model, _RECIPE, passages, lambda words: json.dumps(words).encode(), lambda: _reader(model))


@functools.lru_cache(maxsize=1)
def _reader(model: Pretrained) -> Callable[[Sequence[str]], AnyArray]:
    config = model.load("AutoConfig")
    if config.is_encoder_decoder or not all(hasattr(config, name) for name in ("vocab_size", "num_attention_heads")):
        raise InputError("this is no encoder of text; give one such as FacebookAI/roberta-base", model.name)
    tokeniser = model.load("AutoTokenizer")
    if len(tokeniser) <= len(tokeniser.all_special_ids):
        raise InputError("the tokeniser's files are missing; save them beside the weights", model.name)
    # The top third serves the encoder's own training task, and is not run.
    depth = -(-2 * config.num_hidden_layers // 3)
    network = model.network(num_hidden_layers=depth, attn_implementation="eager")
    window = min(_WINDOW, tokeniser.model_max_length, getattr(config, "max_position_embeddings", _WINDOW))
    return functools.partial(_read, tokeniser, network, window)


def _read(tokeniser: Any, network: Any, window: int, words: Sequence[str]) -> AnyArray:
    """A word's vector is the mean of its pieces'. Its attention is its first piece's."""
    split = tokeniser(_as_written(words), add_special_tokens=False)["input_ids"]
    pieces = [each[:_MOST_PIECES] or [tokeniser.unk_token_id or 0] for each in split]
    lengths, ids = np.array([len(each) for each in pieces]), np.concatenate(pieces)
    owners, firsts = np.repeat(np.arange(len(words)), lengths), np.cumsum(lengths) - lengths
    frame = tokeniser("a", return_special_tokens_mask=True)
    marks = frame["special_tokens_mask"]
    before, after = frame["input_ids"][: marks.index(0)], frame["input_ids"][len(marks) - marks[::-1].index(0) :]

    config = network.config
    heads = config.num_hidden_layers * config.num_attention_heads
    vectors = np.zeros((len(ids), 2, config.hidden_size), np.float32)
    offsets, weights = np.zeros((2, len(ids), heads), np.float32)
    for seen, kept in _windows(len(ids), window - len(before) - len(after), 3 * window // 16):
        found = _run(network, [*before, *ids[seen].tolist(), *after], len(before), owners[seen])
        vectors[kept], offsets[kept], weights[kept] = (each[kept.start - seen.start :] for each in found)
    layout = [("vectors", "<f2", vectors.shape[1:]), ("offsets", "<i2", (heads,)), ("weights", "<f2", (heads,))]
    rows = np.empty(len(words), layout)
    rows["vectors"] = (np.add.reduceat(vectors, firsts) / lengths[:, None, None]).clip(-6e4, 6e4)
    rows["offsets"], rows["weights"] = offsets[firsts], weights[firsts]
    return rows


def _as_written(words: Sequence[str]) -> list[str]:
    """Each word with the space that running text would have before it, which some tokenisers read."""
    return [
        ("" if _CLINGS.fullmatch(word) or last in _OPENS else " ") + word.translate(STRAIGHT)
        for last, word in zip(["", *words], words, strict=False)
    ]


def _windows(length: int, room: int, overlap: int) -> Iterable[tuple[slice, slice]]:
    """The pieces that each window sees, and those that it is used for. Most of an overlap is context on the left."""
    count = max(1, -(-(length - overlap) // (room - overlap)))
    size = -(-(length + (count - 1) * overlap) // count)
    for start in np.linspace(0, length - size, count).round().astype(int).tolist():
        yield slice(start, start + size), slice(start and start + 3 * overlap // 4, start + size)


def _run(network: Any, ids: list[int], first: int, owners: IntArray) -> list[AnyArray]:
    """The vectors, offsets and weights of the pieces from `first` on, which belong to these words."""
    import torch

    with torch.inference_mode():
        found = network(torch.tensor([ids], device=network.device), output_hidden_states=True, output_attentions=True)
    inner, depth = slice(first, first + len(owners)), len(found.attentions)
    vectors = [found.hidden_states[layer][0, inner].cpu().numpy() for layer in (max(depth // 2, 1), depth)]
    others, offsets, weights = (owners[:, None] != owners).astype(np.float32), [], []
    for layer in found.attentions:
        attention = layer[0, :, inner, inner].cpu().numpy() * others
        picked = attention.argmax(axis=2)
        offsets.append(owners[picked] - owners)
        weights.append(np.take_along_axis(attention, picked[..., None], axis=2)[..., 0])
    return [np.stack(vectors, axis=1), np.concatenate(offsets).T, np.concatenate(weights).T]
