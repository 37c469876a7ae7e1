"""Files as other tools write them give the same words and entities, or a message that names the cause."""

import json
import re
import warnings

import pytest

import spl_framework as splf

pytestmark = pytest.mark.filterwarnings("error::spl_framework.DataWarning")

SENTENCES = [["Oshka", "found", "the", "barrow", "."], ["She", "mended", "it", "."]]
WORDS = [word for sentence in SENTENCES for word in sentence]
ENTITIES = [["Oshka", "She"], ["the barrow", "it"]]
CLUSTERS = [[[0, 0], [5, 5]], [[2, 3], [7, 7]]]
EXCLUSIVE = [[[0, 1], [5, 6]], [[2, 4], [7, 8]]]
PLAIN = {"doc_key": "tale", "sentences": SENTENCES, "clusters": CLUSTERS}
PIECES = {
    "sentences": [["[CLS]", "Osh", "##ka", "found", "the", "bar", "##row", ".", "She", "mended", "it", ".", "[SEP]"]],
    "subtoken_map": [0, 0, 0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 8],
    "sentence_map": [0] * 8 + [1] * 5,
    "clusters": [[[1, 2], [8, 8]], [[4, 6], [10, 10]]],
}
PRECO = {"id": "tale", "sentences": SENTENCES, "mention_clusters": [[[0, 0, 1], [1, 0, 1]], [[0, 2, 4], [1, 2, 3]]]}
WL_COREF = {"document_id": "tale", "cased_words": WORDS, "sent_id": [0] * 5 + [1] * 4}


def conll(row="tale\t0\t{n}\t{word}\t{cell}", name="tale"):
    cells = iter(["(0)", "-", "(1", "1)", "-", "(0)", "-", "(1)", "-"])
    tags = iter(["NNP", "VBD", "DT", "NN", ".", "PRP", "VBD", "PRP", "."])
    body = "\n".join(
        "".join(
            row.format(s=s, n=n, word=word, tag=next(tags), cell=next(cells)) + "\n" for n, word in enumerate(words)
        )
        for s, words in enumerate(SENTENCES)
    )
    return f"#begin document ({name}); part 000\n{body}\n#end document\n"


def rows(*entries):
    return "".join(
        f"{n}\t{word}\t_\t_\t_\t_\t{head}\t_\t_\t{f'Entity={cell}' if cell else '_'}\n"
        for n, word, head, cell in entries
    )


def conllu(first="e1", second="e2", closing=None, heading=""):
    cells = [f"({first})", "", f"({second}", f"{closing or second})", "", f"({first})", "", f"({second})", ""]
    entries = [(n, word, 0) for words in SENTENCES for n, word in enumerate(words, 1)]
    return heading + rows(*((*entry, cell) for entry, cell in zip(entries, cells, strict=True))) + "\n"


def respelled(fields, pieces):
    return {**fields, "sentences": [pieces.split()]}


@pytest.fixture
def assert_is_the_tale(entities):
    def check(samples):
        for sample in samples:
            found = [(token.sentence, token.word) for token in sample.x.tokens]
            assert found == [(number, word) for number, words in enumerate(SENTENCES) for word in words]
            assert entities(sample) == ENTITIES

    return check


@pytest.mark.parametrize(
    "text",
    [
        "{conll}null\n{conll}null\n",
        "None\n{conll}\n NaN \n{conll}",
        "{json}\nnull\n{json}\nnull",
        "# newdoc\n{conllu}undefined\n# newdoc\n{conllu}undefined\n",
    ],
)
def test_missing_values_between_documents_are_passed_over_with_one_warning(read, assert_is_the_tale, text):
    with pytest.warns(splf.DataWarning, match=r"passed over 2 line\(s\)") as caught:
        samples = read(text.format(conll=conll(), json=json.dumps(PLAIN), conllu=conllu()))
    assert (len(samples), len(caught)) == (2, 1)
    assert_is_the_tale(samples)


def test_a_missing_value_inside_a_document_is_a_word(read):
    with pytest.warns(splf.DataWarning, match="passed over 1 line"):
        (sample,) = read("#begin document\nNone\t\nof\t\nthem\t(1)\n#end document\nNone\n")
    assert sample.x.tokens[0].word == "None"


@pytest.mark.parametrize(
    ("row", "name"),
    [
        ("tale\t{n}\t{word}\t{cell}", "tale"),
        ("tale {n} {word} {tag} {cell}", "tale"),
        ("{s}\t{n}\t{word}\t{cell}", "tale"),
        ("old tale   0   {n}   {word}   {cell}", "old tale"),
        ("An old tale 0 {n} {word} {tag} * {cell}", "An old tale"),
        ("tale 2 0 {n} {word} {cell}", "tale 2"),
    ],
)
def test_the_word_column_is_found(read, written, assert_is_the_tale, row, name):
    samples = read(text := conll(row, name))
    assert_is_the_tale(samples)
    assert written(samples) == text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("tale\t{word}\t{cell}", "column 1 .* holds only 'tale', while column 2"),
        ("old story 0 {n} {word} {cell}", "column 1 .* holds only 'old', while column 5"),
        ("tale 0 {s} {n} {word} {cell}", "column 4 .* only numbers or ids.* column 5"),
        ("t{s}_{n} {word} {cell}", "column 1 .* only numbers or ids.* column 2"),
        ("{n} {tag} {word} {cell}", "column 2 .* part-of-speech tags, while column 3"),
    ],
)
def test_a_word_column_without_words_is_refused(read, row, message):
    with pytest.raises(splf.InputError, match=f"line 2: {message}"):
        read(conll(row))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (conll("tale 0 {n} [WORD] {tag} {cell}"), r"holds only '\[WORD\]'"),
        (json.dumps({"sentences": [["_"] * 101], "clusters": CLUSTERS}), "holds only '_'"),
        (conll("tale 0 {n} {word} {cell}").replace("Oshka", "Old Oshka"), "line 2: .* 'Old' is read as its word"),
        (json.dumps({key: PIECES[key] for key in ("sentences", "clusters")}), "word pieces such as '##ka'"),
        (conll().replace("found", "##s").replace("mended", "##ed"), "word pieces such as '##s'"),
        (conllu("person-new-1", "object-new-2"), "types such as 'person'"),
        (conllu("person-1", "object-2", heading="# global.Entity = eid-etype\n"), "types such as 'person'"),
        (conll().replace("(0)", "(PER)").replace("(1)", "(LOC)"), "types such as 'PER'"),
    ],
    ids=lambda value: value[-25:],
)
def test_implausible_words_and_ids_give_a_warning(read, text, message):
    with pytest.warns(splf.DataWarning, match=message):
        read(text)


@pytest.mark.parametrize(
    "labels",
    [
        ("person-1", "person-2"),
        ("person-e1-Oshka", "person-e2-new", "e2"),
        ("new-person-1", "new-person-2", "2", "# global.Entity = infstat-etype-id\n"),
    ],
)
def test_the_id_need_not_be_the_first_field(read, assert_is_the_tale, labels):
    assert_is_the_tale(read(conllu(*labels)))


@pytest.mark.parametrize(
    ("labels", "message"), [(("person-1", "object-1"), "one id has several types"), (("-a", "-b"), "has no id")]
)
def test_unclear_ids_are_refused(read, labels, message):
    with pytest.raises(splf.InputError, match=message):
        read(conllu(*labels))


@pytest.mark.parametrize(
    "fields",
    [
        PIECES,
        respelled(PIECES, "<s> ▁Osh ka ▁found ▁the ▁bar row ▁. ▁She ▁mended ▁it ▁. </s>"),
        respelled(PIECES, "<s> ĠOsh ka Ġfound Ġthe Ġbar row . ĠShe Ġmended Ġit . </s>"),
        {**respelled(PIECES, "[CLS] osh ##ka found the [UNK] ##row . she mended it . [SEP]"), "tokens": WORDS},
        {
            "sentences": [["[CLS]", *SENTENCES[0], "[SEP]"], ["[CLS]", *SENTENCES[1], "[SEP]"]],
            "subtoken_map": [0, 0, 1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 8],
            "clusters": [[[1, 1], [8, 8]], [[3, 4], [10, 10]]],
        },
        {**PIECES, "subtoken_map": [float(number) for number in PIECES["subtoken_map"]]},
        {**PLAIN, "sentences": [[word + " " for word in words] for words in SENTENCES]},
        PRECO,
        {**WL_COREF, "clusters": EXCLUSIVE},
        {**WL_COREF, "span_clusters": EXCLUSIVE},
        {"tokens": SENTENCES, "clusters": CLUSTERS},
    ],
)
def test_other_json_layouts_are_read_and_written_back(read, written, assert_is_the_tale, fields):
    samples = read(json.dumps(fields))
    assert_is_the_tale(samples)
    assert json.loads(written(samples)) == fields


def test_tokens_without_sentences(read, entities):
    (sample,) = read(json.dumps({"tokens": WORDS, "speakers": list("aaaaabbbb"), "clusters": CLUSTERS}))
    assert (entities(sample), sample.x.tokens[5].speaker) == (ENTITIES, "b")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({**PIECES, "subtoken_map": [0, 1]}, "a word number for each of the 13 pieces"),
        ({**PIECES, "subtoken_map": list(range(13))}, "does not fit the word pieces"),
        ({**PIECES, "clusters": CLUSTERS}, "on a delimiter"),
        (respelled(PIECES, "<s> ĠOsh kÃ© Ġfound Ġthe Ġbar row . ĠShe Ġmended Ġit . </s>"), "spell bytes"),
        ({**PRECO, "mention_clusters": [[[0, 4, 6]]]}, "not a span of the sentence's 5 tokens"),
        ({**WL_COREF, "clusters": CLUSTERS}, "span_ends=inclusive"),
        ({**WL_COREF, "sent_id": [0], "clusters": EXCLUSIVE}, '"sent_id" must give a sentence'),
        ({**PLAIN, "clusters": [[[5, 9]]]}, "span_ends=exclusive"),
        ([PLAIN], "starts a JSON array"),
        ({"text": "Oshka sang.", "clusters": [[[0, 5]]]}, "words and not characters"),
    ],
)
def test_json_that_contradicts_its_layout_is_refused(read, fields, message):
    with pytest.raises(splf.InputError, match=message):
        read(json.dumps(fields))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({**PLAIN, "clusters": EXCLUSIVE}, "2 of 4 end on punctuation; .* span_ends=exclusive"),
        ({**PLAIN, "clusters": [[[0, 1], [5, 6]]]}, "no span has equal ends"),
        ({"tokens": WORDS, "mentions": [[2, 4], [7, 8]]}, "no span has equal ends"),
        ({**PLAIN, "clusters": [[[1, 1], [6, 6]], [[3, 4], [8, 8]]]}, "count words from 0"),
    ],
)
def test_spans_that_seem_to_count_otherwise_give_a_warning(read, fields, message):
    with pytest.warns(splf.DataWarning, match=message):
        read(json.dumps(fields), purpose="predict")


@pytest.mark.parametrize(
    ("span_ends", "fields"),
    [("exclusive", {**PLAIN, "clusters": EXCLUSIVE}), ("inclusive", {**WL_COREF, "clusters": CLUSTERS})],
)
def test_an_option_says_where_spans_end(tmp_path, written, assert_is_the_tale, span_ends, fields):
    (tmp_path / "a").write_text(json.dumps(fields))
    task = splf.make_task("coref", model="forest", span_ends=span_ends)
    samples = splf.read_samples(task, [str(tmp_path / "a")])
    assert_is_the_tale(samples)
    assert json.loads(written(samples)) == fields


KETTLE = [(1, "the", 3), ("1.1", "old", "_"), (2, "red", 3), (3, "kettle", 0)]


@pytest.mark.parametrize(
    ("heading", "cells", "head"),
    [
        ("eid-etype-head-other", ["(e1-object-2", "", "", "e1)"], 2),
        ("head-eid", ["(1-e1", "", "", "e1)"], 1),
        ("eid-etype-head", ["(e1[1/2]--1)", "", "", "(e1[2/2]--1)"], 1),
        ("eid-etype", ["(e1-object", "", "", "e1)"], 4),
        ("eid", ["", "(e1", "", "e1)"], 3),
        ("eid", ["(e1[1/2]", "", "e1[1/2])", "(e1[2/2])"], 4),
    ],
)
def test_stated_heads_are_kept_and_computed_ones_count_empty_nodes(read, written, heading, cells, head):
    text = f"# global.Entity = {heading}\n" + rows(*((*row, cell) for row, cell in zip(KETTLE, cells, strict=True)))
    assert set(re.findall(r"--(\d)", written(read(text)))) == {str(head)}


def test_a_stated_head_outside_its_mention_is_replaced(read, written):
    samples = read(rows((1, "the", 2, "(e1-object-7"), (2, "kettle", 0, "e1)")))
    with pytest.warns(splf.DataWarning, match="state a head beyond"):
        assert "(e1--2" in written(samples)


@pytest.mark.parametrize(
    ("documents", "heading"),
    [
        ([{**PLAIN, "doc_key": "bc/x/name_2"}], "(bc/x/name); part 002"),
        ([{**PLAIN, "doc_key": "nw/wsj_0001_012"}], "(nw/wsj_0001); part 012"),
        ([{**PLAIN, "doc_key": "tale_1"}, {**PLAIN, "doc_key": "tale_0"}], "(tale); part 001"),
        ([{**WL_COREF, "document_id": "bc/x_1", "part_id": 3, "clusters": EXCLUSIVE}], "(bc/x_1); part 003"),
        ([{**PRECO, "id": "dev/a_1"}], "(dev/a_1); part 000"),
    ],
)
def test_a_part_goes_back_into_the_heading(read, written, documents, heading):
    assert written(read("\n".join(map(json.dumps, documents))), "conll").startswith(f"#begin document {heading}\n")


def test_a_number_that_may_not_be_a_part_stays_in_the_name(read, written):
    samples = read(json.dumps({**PLAIN, "doc_key": "chapter_12"}))
    with pytest.warns(splf.DataWarning, match="write the doc_key as 'chapter part 012'"):
        assert written(samples, "conll").startswith("#begin document (chapter_12); part 000\n")


@pytest.mark.parametrize("line", ["# newdoc id = tale ", "# newdoc id = tale\t", "# newdoc id = tale\u00a0"])
def test_a_document_id_is_written_as_it_came(read, written, line):
    assert written(read(conllu(heading=line + "\n"))).startswith(line + "\n")


@pytest.mark.parametrize("cell", ["1)|(1", "1)(1", "1)|(2)|(1"])
def test_a_cell_opens_before_it_closes_as_in_the_reference_scorer(read, entities, cell):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*repeat another's span")
        (sample,) = read(f"#begin document\nher (1\nown {cell}\nself 1)\n#end document\n")
    assert entities(sample) == [["her own self", "own"]]
