import itertools
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spl_framework import InputError
from splf_coref.documents import Token
from splf_coref.tokens import Habits, detokenise, tokenise


def cut(text, **habits):
    sentences = itertools.groupby(tokenise(text, Habits(**habits))[0], lambda token: token.sentence)
    return " | ".join(" ".join(token.word for token in tokens) for _, tokens in sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She’d say I can't, and cannot.", "She 'd say I ca n't , and can not ."),
        (
            "Mr. O'Hara's dogs' bone. Ms. Lee told me. It is 3.5 p.m.",
            "Mr. O'Hara 's dogs ' bone . | Ms. Lee told me . | It is 3.5 p.m.",
        ),
        ("“Go. Now!” said he. “No.” She sat.", "“ Go . | Now ! ” said he . | “ No . ” | She sat ."),
        ("'Tis _her_ hat--take 'em... and go", "'T is _ her _ hat -- take 'em ... and go"),
        ("'Thomas came,' I said.", "' Thomas came , ' I said ."),
        ("See https://a.org/b?c=1, or a@b.org.", "See https://a.org/b?c=1 , or a@b.org ."),
        ("Two—Mr. Lee--Mrs. Lee and <b>Dr. Ray.", "Two — Mr. Lee -- Mrs. Lee and < b > Dr. Ray ."),
        ("He came—Tom. She left.", "He came — Tom . | She left ."),
        ("He left.Then she did.", "He left . | Then she did ."),
        ("\ufeffAnn👩‍👩‍👧 and Zoe\u0308\u00a0met", "Ann 👩‍👩‍👧 and Zoë met"),
        ("CHAPTER I\n\nIt rained\r\n\r\nAll day", "CHAPTER I | It rained | All day"),
        (
            "A Title\nThe first line of the text runs on to Mr.\nSmith, who ends it.",
            "A Title | The first line of the text runs on to Mr. Smith , who ends it .",
        ),
        (" \r\n", ""),
    ],
)
def test_words_and_sentences(text, expected):
    assert cut(text) == expected


def test_habits_come_from_the_corpus_and_shape_the_tokens():
    text = "A well-known co-star (“Ann’s”)"
    for words in (
        "A well-known co-star ( “ Ann 's ” )",
        'A well - known co-star ( " Ann \'s " )',
        "A well-known co-star -LRB- `` Ann 's '' -RRB-",
    ):
        habits = Habits.of([[Token(word, 0) for word in words.replace(" co-star", "").split()]])
        assert Habits.restored(habits.names()) == habits
        assert cut(text, **habits._asdict()) == words
    with pytest.raises(InputError, match="damaged"):
        Habits.restored(["unheard of"])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_wrapping_changes_nothing(ending):
    paragraph = "Anne met Mr. Tom Gray of New York in the well-lit drawing-room. “Is it you?” Tom asked. She was. " * 3
    for width in range(30, 90, 7):
        wrapped = textwrap.fill(paragraph, width).replace("\n", ending)
        assert cut(wrapped + ending * 2 + wrapped) == cut(paragraph + "\n" + paragraph)


@given(
    st.lists(st.text(max_size=3) | st.sampled_from([*" .-_'’“”\"!\n", "\r\n", "😀", "n't", "Mr", "he", "A"])).map(
        "".join
    )
)
def test_tokens_cover_the_text_in_order(text):
    tokens, offsets = tokenise(text, Habits())
    bounds = [0, *offsets.ravel().tolist(), len(text)]
    assert bounds == sorted(bounds)
    for token, (start, stop) in zip(tokens, offsets.tolist(), strict=True):
        assert text[start:stop] == text[start:stop].strip() != ""
        letters = "".join(filter(str.isalnum, unicodedata.normalize("NFC", text[start:stop])))
        assert token.word.isalnum() <= (token.word == letters)
    between = "".join(text[start:stop] for start, stop in zip(bounds[::2], bounds[1::2], strict=True))
    assert not any(character.isprintable() and not character.isspace() for character in between)


def test_words_are_joined_as_english_is_written():
    text = "\"I don't know,\" said the boys' aunt (Mrs. Lee)."
    tokens, offsets = tokenise(text, Habits())
    joined, found = detokenise(tokens)
    assert (joined, found.tolist()) == (text, offsets.tolist())
