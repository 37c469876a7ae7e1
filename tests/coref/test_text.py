import csv
import dataclasses
import gzip
import io
import json
import re
from pathlib import Path

import lxml.html
import pytest

from spl_framework import DataWarning, InputError, Reading, Source
from splf_coref.documents import Mention, first_mentions
from splf_coref.formats import page, resolved
from splf_coref.formats.corpus import mention_table, read_corpus, read_records, write_corpus
from splf_coref.formats.text import raw_record, with_source
from splf_coref.tokens import Habits

AWKWARD = "\ufeff😀 “{1 Zoë\r\nGray}’s here,” said {2 {1 her} <b>brother}.\r\n\r\n{1 She} & {2 he} left.\r\n"


def marked(markup, name="story"):
    """A raw text and its entities, from mentions written as {1 words}."""
    text, opened, labels = "", [], {}
    for part in re.split(r"(\{\d |\})", markup):
        if part == "}":
            start, label = opened.pop()
            labels[start, len(text)] = label
        elif part.startswith("{"):
            opened.append((len(text), part))
        else:
            text += part
    document = raw_record(text, name, Habits()).document
    starts, stops = document.offsets.T.tolist()
    spans = sorted(labels, key=lambda span: (span[0], -span[1]))
    mentions = [Mention(((starts.index(start), stops.index(stop)),)) for start, stop in spans]
    found = dataclasses.replace(document, mentions=mentions, marked=True, found=True)
    return found, first_mentions(labels[span] for span in spans)


def documents(path, purpose="predict"):
    return [each.document for each in read_corpus(Reading([Source(path)], purpose), 100, habits=Habits())]


@pytest.mark.parametrize(
    "text",
    [
        "1984 was a year in which she read ten books or more.",
        "# A heading\n\nShe came.",
        "[Enter Anne.]\nShe sits.",
        "{Applause} She sits.",
        "1 John:3 is what she read.",
        "None\n",
        "[[Ann]] met [[Tom]].",
        "She would not wait for him -\nHe would not stay for her -\n",
        "Anne:\tHello (1)\nTom:\tHello.",
        "\ufeffShe\r\ncame.\r",
    ],
)
def test_prose_is_read_as_it_is(tmp_path, text):
    for name, content in (("a.txt", text.encode()), ("a", text.encode()), ("a.txt.gz", gzip.compress(text.encode()))):
        (tmp_path / name).write_bytes(content)
        (document,) = documents(tmp_path / name)
        assert (document.name, document.source, document.marked) == ("a", text, False)


def test_a_corpus_named_txt_stays_a_corpus(tmp_path, story):
    path = tmp_path / "a.txt"
    records = [(each.document, each.entities) for each in read_records(story.splitlines(), path)]
    for format in ("conll", "conllu", "jsonlines"):
        path.write_text(write_corpus(records, format))
        assert [(each.format, len(each.mentions)) for each in documents(path)] == [(format, 5)]
    path.write_text("+1 1:1 # 1 1 2\n-1 2:1 # 1 1 3\n")
    assert documents(path)[0].format == "pairs"


def test_what_is_not_prose_is_refused(tmp_path, story):
    for name, content, purpose, message in (
        ("a.txt", story.partition("\n")[2].encode(), "predict", "#begin document"),
        ("a.txt", b"Oh UH * - -\nno UH * - -\n", "predict", "#begin document"),
        ("a.txt", b'[["She", "came"]]', "predict", "JSON array"),
        ("a.txt", b'[{"sentences": []}]', "predict", "JSON array"),
        ("a.txt", "Zoë came.".encode("cp1252"), "predict", "UTF-8"),
        ("a.txt", "She came.".encode("utf-16-le"), "predict", "UTF-8"),
        ("a.txt", b" \n", "predict", "empty"),
        ("a.txt", b"{\\rtf1\\ansi She came.}", "predict", "save it as plain text"),
        ("a", b"<!DOCTYPE html><p>She came.", "predict", "save it as plain text"),
        ("a.txt", b"She came.", "train", "for predict only"),
        ("a.csv", b"She came.", "predict", r"in a \.txt file"),
    ):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            documents(tmp_path / name, purpose)


def test_a_folder_gives_its_texts_unless_it_holds_a_corpus(tmp_path, story):
    (tmp_path / "b").mkdir()
    for name, text in {"a.txt": "She came.", "b/a.txt": "He left.", "c.md": "", "README.txt": "Notes."}.items():
        (tmp_path / name).write_text(text)
    assert [document.name for document in documents(tmp_path)] == ["a", "b/a", "c"]
    (tmp_path / "d.conll").write_text(story)
    with pytest.warns(DataWarning, match="passed over 3"):
        assert [document.format for document in documents(tmp_path)] == ["conll"]


def test_a_text_is_not_taken_for_a_licence_by_its_first_letters(tmp_path):
    for name in ("LICENSE.txt", "Licence to wed.txt", "readme.md", "licentiate.txt"):
        (tmp_path / name).write_text("She came.")
    assert {document.name for document in documents(tmp_path)} == {"Licence to wed", "licentiate"}


def test_a_word_that_is_wrapped_at_its_hyphen_is_named_whole():
    clustered = [marked("{1 The old grand-\r\nmother} sat. {1 She} ate.")]
    assert resolved.write(clustered) == "The old grand-\r\nmother sat. The old grand-mother ate."
    assert ",The old grand-mother," in mention_table(clustered)


def test_offsets_give_the_mentions_back_and_survive_a_second_reading():
    document, entities = marked(AWKWARD)
    line = write_corpus([(document, entities)], None)
    chains = json.loads(line)["chains"]
    assert [
        (chain["name"], [document.source[m["start"] : m["end"]] for m in chain["mentions"]]) for chain in chains
    ] == [
        ("Zoë Gray", ["Zoë\r\nGray", "her", "She"]),
        ("Zoë Gray’s <b>brother", ["her <b>brother", "he"]),
    ]
    rows = list(csv.DictReader(io.StringIO(mention_table([(document, entities)]), newline="")))
    assert [document.source[int(row["start_char"]) : int(row["end_char"])].replace("\r\n", " ") for row in rows] == [
        r["text"] for r in rows
    ]
    (again,) = read_records([line], Path("a.jsonl"))
    assert json.loads(write_corpus([(again.document, again.entities)], None)) == json.loads(line)
    for format in ("conll", "conllu"):
        (again,) = read_records(write_corpus([(document, entities)], format).splitlines(), Path("a"))
        assert (again.document.mentions, again.entities.tolist()) == (document.mentions, entities.tolist())
    assert with_source(again.document).source == "😀 “Zoë Gray's here,” said her <b>brother. She & he left."


def test_a_text_keeps_its_own_speakers():
    (record,) = read_records(['{"text": "She came.", "speakers": ["Ann"]}'], Path("a.jsonl"), habits=Habits())
    assert json.loads(write_corpus([(record.document, first_mentions([]))], None))["speakers"] == ["Ann"]


def test_a_json_line_may_be_a_text():
    (record,) = read_records(['{"id": 7, "text": "She came.", "year": 1900}'], Path("a.jsonl"), habits=Habits())
    fields = json.loads(write_corpus([(record.document, first_mentions([]))], None))
    assert (fields["doc_key"], fields["year"], fields["sentences"]) == ("7", 1900, [["She", "came", "."]])
    with pytest.raises(InputError, match='line 1: the object has no "text"'):
        list(read_records(['{"id": 7, "text": null}'], Path("a.jsonl"), habits=Habits()))


@pytest.mark.parametrize(
    ("fields", "key", "span"),
    [
        ({"sentences": [["Oh"], ["the", "sea"]]}, "clusters", [1, 2]),
        ({"sentences": [["Oh"], ["the", "sea"]], "mention_clusters": []}, "mention_clusters", [1, 0, 2]),
        ({"cased_words": ["Oh", "the", "sea"], "clusters": [[[0, 1]]]}, "clusters", [1, 3]),
        ({"sentences": [["[CLS]", "Oh", "the", "se", "##a"]], "subtoken_map": [0, 0, 1, 2, 2]}, "clusters", [2, 4]),
    ],
)
def test_found_mentions_are_counted_as_the_file_counts(fields, key, span):
    (record,) = read_records([json.dumps(fields)], Path("a.jsonl"), habits=Habits())
    found = dataclasses.replace(record.document, mentions=[Mention(((1, 2),))], found=True)
    assert json.loads(write_corpus([(found, first_mentions([0]))], None))[key] == [[span]]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            AWKWARD,
            "\ufeff😀 “Zoë\r\nGray’s here,” said Zoë Gray’s <b>brother.\r\n\r\n"
            "Zoë Gray & Zoë Gray’s <b>brother left.\r\n",
        ),
        (
            "{1 Ann} came. I saw {1 her} at {1 her} door; it is {1 hers}.",
            "Ann came. I saw Ann at Ann's door; it is Ann's.",
        ),
        ("{1 Ann} sat. We gave {1 her} tea and held {1 her} gently.", "Ann sat. We gave Ann tea and held Ann gently."),
        (
            "{1 A man} came. {1 He} took {1 his} hat. {1 HE} did!",
            "A man came. The man took the man's hat. THE MAN did!",
        ),
        (
            "{1 The boys} ran, as {1 they}'re late for {1 their} tea.",
            "The boys ran, as the boys are late for the boys' tea.",
        ),
        ("{1 Ann}: {1 she}'d go, {1 she}'d never seen it.", "Ann: Ann would go, Ann had never seen it."),
        ("{1 Tom}? {1 He}’s tired, {1 he}’s been out.", "Tom? Tom is tired, Tom has been out."),
        ("{1 Tom} hurt {1 himself}. “{1 I} am {1 your} son.”", "Tom hurt himself. “I am your son.”"),
        ("{1 Mr. Gray, who was old,} slept. {1 He} woke.", "Mr. Gray, who was old, slept. Mr. Gray woke."),
        ("{1 The girl} was {1 Ann}. {1 Ann's} cat saw {1 her}.", "The girl was Ann. Ann's cat saw Ann."),
        ("{1 Mrs. Gray} came. {1 He} left. {1 They} sang.", "Mrs. Gray came. He left. They sang."),
        (
            "{1 The cook} sat. {1 He} ate {1 his} pie. {1 She} sang.",
            "The cook sat. The cook ate the cook's pie. She sang.",
        ),
        (
            "{1 Ann} won. I help {1 her} row, and go with {1 her} everywhere.",
            "Ann won. I help Ann row, and go with Ann everywhere.",
        ),
        ("{1 Ann} won. The prize was {1 her}'s.", "Ann won. The prize was Ann's."),
        ("{1 The boys} won. It is {1 their}'s.", "The boys won. It is the boys'."),
        ("{1 Nobody} lost {1 his} hat. {2 She} took {2 hers}.", "Nobody lost his hat. She took hers."),
    ],
)
def test_pronouns_become_names(markup, expected):
    assert resolved.write([marked(markup)]) == expected


def test_several_texts_resolve_to_files_of_their_own():
    files = resolved.write([marked("{1 Tom} said {1 he} won.", name) for name in ("a", "A", "b/a", "../a")])
    assert files == [(name, b"Tom said Tom won.") for name in ("a.txt", "A-2.txt", "b/a.txt", "_./a.txt")]


def test_the_page_shows_the_text_as_text():
    document, entities = marked(AWKWARD + '{3 The "town"} <script>x</script> liked {3 itself}.', "<i>a</i>")
    tree = lxml.html.fromstring(page.write([(document, entities)]))
    (text,) = tree.find_class("text")
    assert text.text_content().replace("\r", "") == document.source.replace("\r", "")
    assert {each.tag for each in text.iterdescendants()} == {"mark"}
    assert tree.findtext(".//h1") == tree.findtext(".//title") == "<i>a</i>"
    assert [mark.text_content() for mark in text.xpath(".//mark[@data-chain=1]")] == ["her <b>brother", "he"]
    listed = [each.text_content() for each in tree.find(".//nav")]
    assert listed == ["Characters", "Zoë Gray3", "Zoë Gray’s <b>brother2", "Other entities", 'the "town"2']
