import gzip
import json
import warnings

import numpy as np
import pytest

from spl_framework import DataWarning, InputError, Prediction, Reading, Results, Sample, Source
from splf_chain.formats import ReadingOptions, output_formats, read_sentences, records
from splf_chain.sentences import allowed_tags, as_sentence

CLEAN = "The\tDET\ncat\tNOUN|PROPN\nsat\t?\n\nA\tDET\ndog\tNOUN\n"
TAGGED = [(("The", "cat", "sat"), ("DET", "NOUN|PROPN", "?")), (("A", "dog"), ("DET", "NOUN"))]
CONLL_2003 = "-DOCSTART- -X- O\n\nEU  NNP  B-ORG\nacts VBZ O\n\n-DOCSTART- -X- O\n\n# # O\n5 CD O\n\n"
CONLLU = """\
# newdoc id = a
# text = Don't?
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX|VERB\tVB|PRS\tMood=Imp|Person=2\t0\troot\t_\t_
2\tn't\tnot\t_\t_\t_\t1\tadvmod\t_\tSpaceAfter=No
2.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t1:xcomp\t_
3\t?\t?\tPUNCT\t.\t_\t1\tpunct\t_\t_

"""


@pytest.fixture
def read(tmp_path):
    def read(text, purpose="train", name="data.txt", known=(), **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_sentences(Reading([Source(tmp_path / name)], purpose), ReadingOptions(**options), known)

    with warnings.catch_warnings():
        warnings.simplefilter("error", DataWarning)
        yield read


def pairs(samples):
    return [(sample.x.words, sample.y) for sample in samples]


def written(samples, format="same", tag="X", marginals=lambda results: None, column=None):
    tags = [(tag,) * len(as_sentence(sample.x).words) for sample in samples]
    results = Results(np.zeros(1), samples, [Prediction(y, y, 0.0) for y in tags])
    return next(each for each in output_formats(marginals, column) if each.name == format).render(results)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", "   "),
        CLEAN.replace("\t", " \t "),
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        "\n\n" + CLEAN.replace("\n", "\t\n").replace("\n\t\n", "\n\t\n \n"),
        "Word\tTag\n" + CLEAN,
        "# by Ann\n# sent_id = 1\n" + CLEAN.replace("\n\n", "\n\n# text = A\tdog\n"),
        "# draft\n" + CLEAN.replace("\t", " "),
        '"The"\t"DET"\n"cat"\t"NOUN|PROPN"\n"sat"\t"?"\n\n"A"\t"DET"\n"dog"\t"NOUN"\n',
        "1 The DET\n2-3 catsat _\n2 cat NOUN|PROPN\n3 sat ?\n\n1 A DET\n2 dog NOUN\n",
        '{"tokens": ["The", "cat", "sat"], "tags": ["DET", ["NOUN", "PROPN"], null]}\n\n'
        '{"words": ["A", "dog"], "tags": ["DET", "NOUN "]}',
    ],
)
def test_layouts_of_the_same_sentences(read, text):
    assert pairs(read(text)) == TAGGED


def test_a_folder_of_gzipped_files_with_no_last_blank_line(read, tmp_path):
    for name in ("a.txt.gz", "b.txt.gz"):
        read(gzip.compress(CLEAN.encode()), name=name)
    (tmp_path / "README.txt").write_text("About the data")
    samples = read_sentences(Reading([Source(tmp_path)]), ReadingOptions())
    assert pairs(samples) == TAGGED * 2 and samples[1].name == "a.txt.gz:5"
    assert written(samples) == "\n".join(["The\tX\ncat\tX\nsat\tX\n\nA\tX\ndog\tX\n"] * 2)


def test_conll_2003_has_documents_and_a_hash_as_a_token(read):
    samples = read(CONLL_2003)
    assert pairs(samples) == [(("EU", "acts"), ("B-ORG", "O")), (("#", "5"), ("O", "O"))]
    assert len({sample.group for sample in samples} - {None}) == 2
    assert written(read(CONLL_2003, column="2")) == (
        "-DOCSTART- -X- O\n\nEU  X  B-ORG\nacts X O\n\n-DOCSTART- -X- O\n\n# X O\n5 X O\n\n"
    )


@pytest.mark.parametrize("word", ["#", "#win", "##ing", '"', "New York", "10\xa0000", "{", "=", "1", "word"])
def test_odd_words_at_the_start_of_a_file(read, word):
    assert pairs(read(f"{word}\tSYM\n{CLEAN}"))[0] == ((word, *TAGGED[0][0]), ("SYM", *TAGGED[0][1]))


@pytest.mark.parametrize(
    ("column", "tags"),
    [
        (None, [("AUX", "VERB"), None, ("PUNCT",)]),
        ("XPOS", [(r"VB\|PRS",), None, (".",)]),
        ("feats", [(r"Mood=Imp\|Person=2",), ("_",), ("_",)]),
    ],
)
def test_conllu_columns(read, column, tags):
    (sample,) = read(CONLLU, column=column)
    assert sample.x.words == ("Do", "n't", "?") and list(map(allowed_tags, sample.y)) == tags


def test_conllu_output_changes_only_the_words_tags(read):
    expected = CONLLU.replace("VB|PRS", "A|B").replace("not\t_\t_", "not\t_\tA|B").replace("PUNCT\t.", "PUNCT\tA|B")
    assert written(read(CONLLU, "predict", column="xpos"), tag=r"A\|B") == expected
    with pytest.warns(DataWarning, match="replace others"):
        read(CONLLU, "predict", known=["B-PER", "O"])


def test_a_question_mark_that_tags_itself(read):
    text = "Who\tPNQS\n?\t?\n\nWhy\tRRQ\n?\t?\n"
    with pytest.warns(DataWarning, match="read as their tag"):
        samples = read(text)
    assert allowed_tags(samples[0].y[1]) == (r"\?",) and pairs(read(text.replace("\t?", "\t\\?"))) == pairs(samples)
    assert written(samples[:1], tag=r"\?") == "Who\t?\n?\t?\n"
    assert read(text.replace("RRQ", "?"))[0].y == ("PNQS", "?")
    assert read(text, "evaluate", known=["PNQS", "."])[0].y == ("PNQS", "?")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("en\tDT|UTR|SIN\nkatt\tNN|UTR|SIN\n", "never stand alone"),
        ("a\tDET\ncat\tNA\n", "'NA' is read as a tag"),
        ("a\tDET\n" * 1001, "as one sentence"),
        ('{"tokens": ["a"], "ner_tags": [3]}', "tags are numbers"),
        ("a\tDET\nthe\tdet.\n", "read as two tags"),
        ("".join(f"{word}\tN\tchecked\n" for word in "abcdefgh"), "holds only 'checked'"),
    ],
    ids=range(6),
)
def test_doubtful_files_are_warned_of(read, text, warning):
    with pytest.warns(DataWarning, match=warning):
        read(text)


def test_accents_are_composed_for_reading_and_kept_in_the_output(read):
    for text in ("e\u0301\tE\u0301\n", json.dumps({"tokens": ["e\u0301"], "tags": ["E\u0301"]})):
        assert pairs(read(text)) == [(("\xe9",), ("\xc9",))]
        assert "e\u0301" in written(read(text))


def test_hugging_face_tags(read):
    line = '{"id": "7", "tokens": ["é", "b"], "pos_tags": [4, 4], "ner_tags": [1, -100]}\n'
    assert read(line, tag_names=("O", "B-PER"))[0].y == ("B-PER", "?")
    text = '{"tokens": []}\n' + line + '{"tokens": []}\n'
    assert written(read(text, "predict"), tag="0") == text.replace("1, -100", "0, 0")


def test_crfsuite_escapes_and_weights(read):
    text = "@weight:2.5\n\\:\tw[0]=10\\:30\tpath=a\\\\:0.5\tn:-2\tn\t\n?\tw[0]=b\\c\t__EOS__\n"
    (sample,) = read(text)
    assert (sample.x.words, sample.y, sample.weight) == (("10:30", "b\\c"), (":", "?"), 2.5)
    assert sample.x.attributes == [{"w[0]=10:30": 1, "path=a\\": 0.5, "n": -1}, {"w[0]=b\\c": 1, "__EOS__": 1}]
    assert written([sample], tag=":") == text.replace("?", "\\:")


def test_dicts_are_converted_as_by_python_crfsuite():
    tokens = [{"w": "cat", "up": False, "n": np.float32(2), b"b": True, "in": {"x": "y", "z": ["p"]}}, ["a", "a"], {}]
    assert as_sentence(tokens).attributes == [
        {"w:cat": 1, "up": 0, "n": 2, "b": 1, "in:x:y": 1, "in:z:p": 1},
        {"a": 2},
        {},
    ]
    assert as_sentence(tokens).words == ("cat", "_", "_") and as_sentence(["a", "b"]).attributes is None
    for bad in ("a cat", [{"n": np.nan}], [{"n": None}], [{"vector": [0.5]}], ["a", {}], 3):
        with pytest.raises(InputError):
            as_sentence(bad)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('Dr. Lee said, "Go (now)."\n\nWhy?\n', ['Dr. Lee said , " Go ( now ) . "', "Why ?"]),
        ("It is Acme Inc. , I think .\nAt Acme Inc.\n", ["It is Acme Inc. , I think .", "At Acme Inc."]),
        ("The cat sat .\nThe dog ran .\n", ["The cat sat .", "The dog ran ."]),
        ("Who is it ?\nWhy is it ?\n", ["Who is it ?", "Why is it ?"]),
        ("I love the USA\n", ["I love the USA"]),
        ("Hello there\n", ["Hello there"]),
        ("#win for us\nso it goes on\n", ["#win for us", "so it goes on"]),
        ("The\ncat\n\nA\ndog\n", ["The cat", "A dog"]),
        ("The ?\ncat ?\n\nA ?\n", ["The cat", "A"]),
        ("The DT\ncat NN\n. .\n", ["The cat ."]),
        ("10 number\nHigh street\n", ["10 High"]),
    ],
)
def test_text_is_told_from_columns(read, text, words):
    assert [" ".join(sample.x.words) for sample in read(text, "predict", known=["number", "street"])] == words


def test_predictions_replace_only_a_column_of_the_models_tags(read):
    assert written(read("EU NNP\nacts VBZ\n", "predict", known=["X", "O"])) == "EU NNP X\nacts VBZ X\n"
    assert written(read("EU NNP ?\nacts VBZ O\n", "predict", known=["X", "O"])) == "EU NNP X\nacts VBZ X\n"
    assert written(read("EU\nacts\n", "predict", column="4")) == "EU\tX\nacts\tX\n"
    assert written(read("EU acts now\n", "predict")) == "EU\tX\nacts\tX\nnow\tX\n\n"


def test_a_tab_among_spaces_is_written_as_it_was_read(read):
    assert written(read("a DT O\nb NN O\n\nc\tNN O\n")) == "a DT X\nb NN X\n\nc\tNN X\n"


def test_a_models_column_gives_way_to_the_files(read):
    assert pairs(read(CLEAN, "evaluate", column="xpos")) == TAGGED
    assert read(CONLLU, "evaluate", column="ner", data_column="deprel")[0].y == ("root", "advmod", "punct")
    with pytest.raises(InputError, match="none of its tags"):
        read(CONLLU, "evaluate", known=["NN", "VB"])


@pytest.mark.parametrize("format", ["columns", "conllu", "jsonlines"])
@pytest.mark.parametrize("text", [CLEAN, CONLLU, CONLL_2003], ids=["columns", "conllu", "2003"])
def test_each_output_reads_back(read, text, format):
    samples = read(text)
    assert pairs(read(written(samples, format))) == [(words, ("X",) * len(words)) for words, _ in pairs(samples)]


def test_probabilities_and_spreadsheets():
    samples, shares = [Sample(["=1+1", "b"])], lambda results: [np.array([0.5, 0.25])]
    assert json.loads(written(samples, "jsonlines", marginals=shares))["probabilities"] == [0.5, 0.25]
    assert written(samples, "csv", marginals=shares).splitlines()[1] == "1,1,'=1+1,X,0.5"
    assert written(samples, "conllu", column="xpos").startswith("1\t=1+1\t_\t_\tX\t")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n", {}, "no sentences"),
        (CLEAN.replace("\t?", "\t"), {}, "line 3: the row has 1 column"),
        (CLEAN.replace("\t", " ").replace("cat", "big cat"), {}, "line 2: .* by tabs if words hold spaces"),
        (CLEAN.replace("cat", ""), {}, "line 2: the word or its tag is empty"),
        (CLEAN.replace("\t", ","), {}, "parted by commas"),
        (CLEAN.replace("\n", "\n\n") * 2, {}, "every sentence has one token"),
        (CLEAN, {"column": "3"}, "no column '3'"),
        ("a\nb\n", {}, "no tags"),
        ("a ?\nb ?\n", {}, "no token has a tag"),
        ("The cat sat.\nIt ran.\nWhy did it run?\n", {}, "plain text"),
        ("".join(f"N\t{word}\n" for word in "abcdefgh"), {}, "8 different values for only 1 words"),
        ("".join(f'"{tag}"\t"n:1"\n' for tag in "abcdefgh"), {}, "seems to hold features"),
        ("Title\n\nX\tw=a\nX\tw=b\nX\tw=c\n", {}, "line 1: the row has no tabs"),
        ("".join(f"7\t{word}\tN\n" for word in "abcdefgh"), {}, "word_column"),
        (CONLLU.replace("\t", " "), {}, "line 3: .* tab-separated"),
        (CONLLU.strip() + "\n" + CONLLU, {}, "line 11: the word is numbered '1', not 4"),
        (CONLLU, {"column": "form"}, "choose one of upos"),
        ('[{"tokens": ["a"], "tags": ["X"]}]', {}, "in no array"),
        ('{"tokens": ["a"], "tags": ["X", "Y"]}', {}, "2 tags for 1 tokens"),
        ('{"tokens": "a b", "tags": ["X"]}', {}, "no list of words"),
        ('{"tokens": ["a"], "tags": [0.5]}', {}, "a tag is 0.5"),
        ('{"tokens": ["a"], "tags": [2]}', {"tag_names": ("O", "B")}, "tag 2 has no name"),
        ('{"tokens": ["a"], "tags": ["X"]}', {"column": "ner"}, "no line has the key 'ner'"),
        ("X\tw=a\nX\tw=http://a\n", {}, "line 2: no finite number follows the colon"),
        ("a\tX\n" * 51, {}, "limit of 50 tokens"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(read, monkeypatch, text, options, message):
    monkeypatch.setattr(records, "MAX_TOKENS", 50)
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_lines_of_equal_length_need_the_layout(read):
    text = "".join(f"name{n} street{n}\n" for n in range(20))
    with pytest.raises(InputError, match="layout=text or layout=columns"):
        read(text, "predict")
    assert len(read(text, "predict", layout="text")) == 20
