import gzip
import json
import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spl_framework as splf

STORY_ENTITIES = [["Anna", "her"], ["her brother", "He"], ["the sea"]]

CONLLU = """\
# newdoc id = story
# global.Entity = GRP-etype-infstat-identity
# meta::salientEntities = 1 (5*)
# speaker = Tom
1	Anna	Anna	PROPN	NNP	Number=Sing	2	nsubj	_	Entity=(1-person-new-Secret_Name)
2	met	meet	VERB	VBD	_	0	root	_	_
3-4	herbrother	_	_	_	_	_	_	_	_
3	her	her	PRON	PRP$	_	4	nmod:poss	_	Bridge=1<2|Entity=(2-person-new(1-person-giv)
4	brother	brother	NOUN	NN	_	2	obj	_	Entity=2)|SpaceAfter=No
5	.	.	PUNCT	.	_	2	punct	_	_

1	He	he	PRON	PRP	_	2	nsubj	_	Entity=(2-person-giv)
2	saw	see	VERB	VBD	_	0	root	_	_
2.1	saw	see	VERB	VBD	_	_	_	_	_
3	the	the	DET	DT	_	4	det	_	Entity=(3-place-new
4	sea	sea	NOUN	NN	_	2	obj	_	Entity=3)
5	.	.	PUNCT	.	_	2	punct	_	_

"""
DOCUMENT = {
    "doc_key": "story",
    "sentences": [["Anna", "met", "her", "brother", "."], ["He", "saw", "the", "sea", "."]],
    "clusters": [[[7, 8]], [[0, 0], [2, 2]], [[5, 5], [2, 3]]],
}
JSONLINES = json.dumps(DOCUMENT) + "\n"
THREE_COLUMNS = (
    "# begin document story\n0\tAnna\t(person-1)\n1\tmet\t_\n2\ther\t(person-2(person-1)\n3\tbrother\tperson-2)\n"
    "4\tHe\t(person-2)\n5\t1799\t_\n6\tthe\t(place-3\n7\tsea\tplace-3)\n# end document\n"
)
PAIRS = "+1 1:0.5 3:-2 # 1 1 3\n-1 2:1 # 1 1 2\n+1 1:1 # 2 2 1\n-1 # 1 3 4\n"


@pytest.fixture(params=["conll", "conllu", "jsonlines", "three columns"])
def corpus(request, story):
    return {"conll": story, "conllu": CONLLU, "jsonlines": JSONLINES, "three columns": THREE_COLUMNS}[request.param]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n\n# exported\n" + text.rstrip(),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: text.replace("\t", "  "),
    ],
)
def test_every_format_gives_the_same_entities_however_it_is_saved(read, entities, corpus, change):
    assert [entities(sample) for sample in read(change(corpus))] == [STORY_ENTITIES]


@pytest.mark.parametrize("format", ["input", "conll", "conllu", "jsonlines"])
def test_what_is_written_reads_back(read, written, entities, corpus, format):
    again = read(written(read(corpus + corpus), format))
    assert [entities(sample) for sample in again] == [STORY_ENTITIES] * 2


def test_conll_keeps_its_other_columns(read, written, story):
    numbered_from_zero = re.sub(r"(?<=\()\d|\d(?=\))", lambda match: str(int(match[0]) - 1), story)
    assert written(read(story)) == numbered_from_zero


def test_conllu_output_has_new_ids_across_documents_and_keeps_other_fields(read, written):
    text = written(read(CONLLU + CONLLU))
    assert "Entity=(e2--2(e1--1)\n" in text
    assert "Entity=e5)|SpaceAfter=No\n" in text
    assert "3-4\therbrother" in text


def test_the_input_holds_nothing_of_the_answer(read):
    renamed = CONLLU.replace("(2-person-giv)", "(9-animal-new)").replace("Secret_Name", "Other").replace("1<2", "3<2")
    renamed = renamed.replace("(5*)", "(4)")
    (one,), (other,) = read(CONLLU), read(renamed)
    assert one.y.tolist() != other.y.tolist()
    assert pickle.dumps(one.x) == pickle.dumps(other.x)


def test_tags_parses_and_speakers_are_read(read):
    brother = read(CONLLU)[0].x.tokens[3]
    assert (brother.tag, brother.parent, brother.role, brother.speaker) == ("NOUN", 1, "obj", "Tom")
    rows = ["The DT (TOP(S(NP* - - - Tom * (1", "dog NN *) - - - Tom * 1)", "bit VBD (VP* - - - Tom * -"]
    rows.append("him PRP (NP*)))) - - - Tom * (2)")
    text = "".join(f"d 0 {number} {row}\n" for number, row in enumerate(rows))
    tokens = read(f"#begin document (d); part 0\n{text}#end document")[0].x.tokens
    assert [(token.parent, token.role) for token in tokens] == [(1, "dep"), (2, "nsubj"), (-1, ""), (2, "obj")]
    assert (tokens[1].tag, tokens[1].speaker) == ("NN", "Tom")


def test_discontinuous_and_zero_mentions(read, written, entities):
    cells = [("1", "Entity=(e1[1/2]-x)"), ("2", "_"), ("3", "Entity=(e1[2/2]-x)"), ("3.1", "Entity=(e1-x)")]
    samples = read(
        "".join(
            f"{row}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for word, (row, misc) in zip("abcd", cells, strict=True)
        )
    )
    assert entities(samples[0]) == entities(read(written(samples))[0]) == [["a c", "d"]]


def test_crossing_mentions_of_one_entity_keep_their_spans(read, written, entities):
    samples = read(json.dumps({"sentences": [list("abcd")], "clusters": [[[0, 2], [1, 3]]]}))
    with pytest.warns(splf.DataWarning, match="cross"):
        text = written(samples, "conll")
    assert entities(read(text)[0]) == [["a b c"], ["b c d"]]


@pytest.mark.parametrize(("format", "cell"), [("conll", "0)|(1"), ("conllu", "Entity=e1)(e2--3")])
def test_a_mention_may_start_where_another_ends(read, written, entities, format, cell):
    text = written(read(json.dumps({"sentences": [list("abcde")], "clusters": [[[0, 2]], [[2, 4]]]})), format)
    assert f"\t{cell}\n" in text
    assert entities(read(text)[0]) == [["a b c"], ["c d e"]]


@pytest.mark.parametrize("key", ["(nw/a); part 002", "nw/a part 002"])
def test_converted_output_has_names_that_the_scorers_take(read, written, key):
    samples = read(json.dumps({**DOCUMENT, "doc_key": key}))
    assert written(samples, "conll").startswith("#begin document (nw/a); part 002\nnw/a\t2\t0\tAnna")
    assert "/" not in re.search("# sent_id.*", written(samples, "conllu"))[0]


def test_brackets_in_the_tag_or_speaker_column_are_not_read(read):
    rows = [("Anna", "(PERSON)", "(1)"), ("the", "(2", "(2"), ("sea", "2)", "2)"), ("(", "(", "-")]
    text = "".join(f"d 0 {n} {word} {tag} - - - - {key} {key}\n" for n, (word, tag, key) in enumerate(rows))
    tokens = read(f"#begin document (d); part 0\n{text}#end document")[0].x.tokens
    assert [(token.tag, token.speaker) for token in tokens] == [("", "")] * 3 + [("(", "")]


def test_pair_files_that_share_a_document_number_are_not_merged(read, written):
    with pytest.raises(splf.InputError, match="two files have a document 1"):
        written([*read(PAIRS), *read(PAIRS)])


def test_test_data_of_the_other_kind_is_refused_as_it_is_read(read, story, tmp_path):
    task = splf.make_task("coref", model="forest")
    task.fit(read(story))
    (tmp_path / "test.pairs").write_text(PAIRS)
    with pytest.raises(splf.InputError, match=r"test\.pairs: the model was trained on text"):
        splf.read_samples(task, [str(tmp_path / "test.pairs")], purpose="evaluate")


def test_documents_without_mentions_stay_in_the_output(read, written, story):
    empty = "#begin document (empty); part 000\nempty 0 0 Rain -\n#end document\n"
    text = written(read(empty + story + empty))
    assert text.startswith(empty)
    assert text.endswith(empty)


def test_pair_features(read, written, entities):
    first, second = samples = read(PAIRS)
    assert (entities(first), entities(second)) == ([["m1", "m3"], ["m2"], ["m4"]], [["m1", "m2"]])
    assert written(samples) == "-1 2:1.0 # 1 1 2\n+1 1:0.5 3:-2.0 # 1 1 3\n-1 # 1 3 4\n+1 1:1.0 # 2 1 2\n"


def test_a_folder_of_plain_and_gzipped_files(tmp_path, story, entities):
    (tmp_path / "a.v4_gold_conll").write_text(story)
    (tmp_path / "b.conllu.gz").write_bytes(gzip.compress(CONLLU.encode()))
    (tmp_path / "README").write_text("A corpus.")
    samples = splf.read_samples(splf.make_task("coref", model="forest"), [str(tmp_path)])
    assert [entities(sample) for sample in samples] == [STORY_ENTITIES] * 2


def test_positions_may_be_saved_as_floats(read, entities):
    assert entities(read(JSONLINES.replace("[7, 8]", "[7.0, 8.0]"))[0]) == STORY_ENTITIES


def test_mentions_without_entities_serve_only_for_prediction(read):
    text = json.dumps({"sentences": DOCUMENT["sentences"], "mentions": [[0, 0], [2, 2]]})
    assert [sample.y for sample in read(text, purpose="predict", model="antecedent")] == [None, None]
    with pytest.raises(splf.InputError, match="line 1: the entities are not given"):
        read(text)


def test_a_spreadsheet_does_not_run_a_mention(read, written, story):
    assert "story part 000,0,0,'=1+1,0\n" in written(read(story.replace("Anna", "=1+1")), "csv")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("brother 2)", "brother -", "line 4: .* never closes"),
        ("the (3", "the -", "line 11: .* never opened"),
        ("#end document\n", "", "line 1: .* no '#end document'"),
        ("met -", "met", "line 3: the row lacks a column"),
        ("He (2)", "He 2", "line 8: '2' is not coreference"),
        ("#begin document (story); part 000\n", "", "line 1: this line starts no format"),
        ("#end document\n", "#end document\nstory 0 0 x -\n", "line 15: this line is outside"),
    ],
)
def test_a_damaged_conll_file_is_refused_at_its_line(read, story, old, new, message):
    with pytest.raises(splf.InputError, match=f"corpus.txt, {message}"):
        read(story.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8"),
        (CONLLU[: CONLLU.index("VERB")], "line 6: this is not a CoNLL-U row"),
        (CONLLU[: CONLLU.index("2\tmet")], "line 5: the head '2'"),
        (CONLLU.replace("Entity=", "Other="), "no mention is marked"),
        (JSONLINES[:50], "line 1: this is not JSON"),
        (JSONLINES.replace("[7, 8]", "[7, 10]"), r"\[7, 10\] is not a span"),
        (JSONLINES.replace("[7, 8]", "[7, NaN]"), r"\[7, nan\] is not a span"),
        (JSONLINES.replace('"clusters"', '"chains"'), 'no list of "clusters"'),
        (JSONLINES.replace("Anna", r"\ud800"), "not JSON"),
        (PAIRS.replace("0.5", "nan"), "line 1: '1:nan' is not a feature"),
        (PAIRS.replace("0.5", "0,5"), "line 1: '1:0,5' is not a feature"),
        (PAIRS.replace("2:1", "0:1"), "line 2: '0:1' is not a feature"),
        (PAIRS.replace("1 1 2", "1 0 2"), "line 2: .* number all from 1"),
        (PAIRS.replace("1 1 2", "1 3 1"), "line 2: this pair is also on line 1"),
        (PAIRS.replace("+1", "-1"), "no link to learn from"),
        (PAIRS.replace("-1", "+1"), "one entity only"),
        ("+1 1:1 # 1 1 5001\n", "limit of 5,000 mentions"),
        (json.dumps({"sentences": [["a"] * 200], "clusters": [[[0, end] for end in range(200)]]}), "limit of 100 deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(read, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(text, purpose="train")


@pytest.mark.parametrize(("model", "limit"), [("forest", 5_000), ("antecedent", 50_000)])
def test_too_many_mentions_are_refused(read, model, limit):
    with pytest.raises(splf.InputError, match=f"limit of {limit:,} mentions"):
        read("#begin document\n" + "he (1)\n" * (limit + 1) + "#end document\n", model=model)


@pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")
@pytest.mark.parametrize("text", [CONLLU, JSONLINES, THREE_COLUMNS, PAIRS], ids=["conllu", "json", "conll", "pairs"])
@given(edit=st.tuples(st.integers(0, 999), st.integers(0, 9), st.text('()|-[]/#:.01\t\n"_', max_size=3)))
def test_any_edit_gives_features_and_output_or_an_input_error(read, written, text, edit):
    place = edit[0] % len(text)
    try:
        samples = read(text[:place] + edit[2] + text[place + edit[1] :])
    except splf.InputError:
        return
    task = splf.make_task("coref")
    samples_by_mention = read(written(samples), model="antecedent")
    task.fit(samples_by_mention)
    task.batch(samples_by_mention)
    assert len(samples_by_mention) == sum(len(sample.y) for sample in samples)
