import html
import itertools
import re
import subprocess
import sys

import numpy as np
import pytest

import spl_framework as splf
from splf_coref.features.attributes import attributes
from splf_coref.features.links import NEW


def stories(task, seed, count=6):
    groups = itertools.groupby(task.demo(np.random.default_rng(seed)), lambda sample: sample.group)
    return [sample for _, group in itertools.islice(groups, count) for sample in group]


@pytest.fixture(scope="module", params=["antecedent", "forest"])
def model(request):
    task = splf.make_task("coref", model=request.param)
    return splf.train(task, stories(task, 0), solver="cccp", epsilon=0.01)


def test_it_learns_the_demo(model):
    assert model.converged
    assert model.evaluate(stories(model.task, 1))["conll"] > 70


def test_a_saved_model_writes_the_same_predictions(model, tmp_path):
    test = stories(model.task, 1)
    model.save(tmp_path / "model.splf")
    assert splf.load_model(tmp_path / "model.splf").render(test, "conll") == model.render(test, "conll")


def test_a_model_of_text_refuses_pair_features(model, read):
    samples = read("+1 1:1 # 1 1 2\n", model=model.task.options.model)
    with pytest.raises(splf.InputError, match="trained on text"):
        model.predict(samples)


@pytest.mark.parametrize("kind", ["antecedent", "forest"])
def test_pair_features_are_learnt_and_new_indices_ignored(read, kind):
    def lines(extra):
        pairs = itertools.combinations(range(1, 7), 2)
        return "".join(f"{-1 if (i - j) % 2 else 1} {1 + (i - j) % 2}:1 {extra} # 1 {i} {j}\n" for i, j in pairs)

    model = splf.train(splf.make_task("coref", model=kind), read(lines(""), model=kind), solver="cccp")
    assert model.w[0] > 0 > model.w[1]
    assert model.evaluate(read(lines("9:5"), model=kind))["conll"] == pytest.approx(100)


@pytest.mark.parametrize("kind", ["antecedent", "forest"])
def test_the_view_shows_entities_and_their_links(read, story, kind):
    task, samples = splf.make_task("coref", model=kind), read(story, model=kind)

    def latents(rows):
        return [task.initial_latent(samples[row].x, samples[row].y, None) for row in rows]

    (view,) = task.views(splf.Run(None, samples, [], None, latents))
    assert " ".join(view.tokens) == "Anna met her brother . He saw the sea ."
    spans = [(span.start, span.end, span.group, span.parent) for span in view.spans]
    assert spans == [(0, 0, 0, None), (2, 3, 1, None), (2, 2, 0, 0), (5, 5, 1, 1), (7, 8, 2, None)]


def test_speakers_take_turns(read):
    words = "“ Do [you] know ? ” said [Anna] . / “ [I] do . ” / “ Tell [me] , [Tom] . ” / “ [You] wait . ”"
    rows = ["" if word == "/" else f"{word.strip('[]')} {'(1)' if '[' in word else '-'}" for word in words.split()]
    (sample,) = read("\n".join(["#begin document", *rows, "#end document"]))
    assert attributes(sample.x).numbers["entity"].tolist() == [0, 1, 0, 1, 0, 1]


def test_features_are_the_same_in_every_process_and_release():
    """Saved models depend on these columns: if the sum changes, so must ``state_version``."""
    script = (
        "import numpy as np, spl_framework as splf\n"
        "task = splf.make_task('coref')\n"
        "samples = task.demo(np.random.default_rng(0))[:40]\n"
        "codes = [task.encode(s.x, s.y, task.initial_latent(s.x, s.y, None)) for s in samples]\n"
        "print(task.batch(samples).features(np.arange(40), np.array(codes)).indices.sum())"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "184101387\n"


@pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("gum/conllu/dev/GUM_bio_byron.conllu.gz", "gum/conll/dev/GUM_bio_byron.conll.gz"),
        ("jsonlines/singe.conll", "jsonlines/singe.jsonlines"),
    ],
)
def test_real_files_agree_across_formats(data, one, other):
    task = splf.make_task("coref", model="forest")
    first, second = (splf.read_samples(task, [str(data / "coref" / name)])[0] for name in (one, other))
    assert len(first.y) > 100
    assert first.y.tolist() == second.y.tolist()


def test_corefud_samples_survive_writing(data, read, written):
    task = splf.make_task("coref", model="forest")
    files = [path for path in (data / "coref/corefud_samples").iterdir() if path.suffix in (".key", ".conllu")]
    samples = splf.read_samples(task, list(map(str, files)))
    assert len(samples) == 8
    for one, other in zip(samples, read(written(samples)), strict=True):
        assert (one.x.mentions, one.y.tolist()) == (other.x.mentions, other.y.tolist())


def test_suspect_mentions_are_counted_by_kind_and_shown_with_their_links(tmp_path):
    task = splf.make_task("coref")
    samples = stories(task, 0)
    model = splf.train(task, samples, "spl-robust:keep=0.95", report=tmp_path / "run.html")
    assert list(model.left_out) == ["first mention", "later mention"]
    page = html.unescape((tmp_path / "run.html").read_text("utf-8"))
    part = page[page.index("The suspects' links") :].partition("</table>")[0]
    expected = []
    for sample in (samples[suspect.row] for suspect in model.suspects):
        given, chosen = model.task.latent_inference(model.w, sample.x, sample.y), model.predict([sample])[0].h
        expected += [sample.x.document.text(each) for each in (sample.x.mention, given, chosen) if each != NEW]
    assert expected and re.findall(r"\[(.*?)\]", part) == expected
