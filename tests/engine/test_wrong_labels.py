"""spl-robust, its suspects, and everything that must not take its objective for F."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from command import TOYS, splf_json
from command import splf as command
from toys import CLASSES, Bags, Bare, FastBags, bags, true_objective

import spl_framework as splf
from spl_framework.training import checkpoint

WRONG = list(range(0, 60, 7))


def spoilt(n=60, size=2):
    samples = bags(n=n, noise=0.5, size=size)
    for row in (row for row in WRONG if row < n):
        samples[row].y = CLASSES[(row + 1) % 3]
    return samples


class Noisy(FastBags):
    def demo(self, rng):
        return [replace(sample, name=f"={sample.name}<b>") for sample in spoilt()]

    def views(self, run):
        tiles = [splf.Tile(np.zeros((2, 2), np.uint8), f"drawn {sample.name}") for sample in run.samples]
        return [splf.Gallery("Bags", tiles if len(run.latents(range(len(tiles)))) < 60 else [])]


@splf.hookimpl
def splf_task():
    return Noisy


@pytest.fixture(scope="module")
def model():
    return splf.train(FastBags, spoilt(), "spl-robust", C=30)


def test_the_suspects_are_the_wrong_labels_most_doubtful_first(model):
    assert sorted(suspect.row for suspect in model.suspects) == WRONG
    for each in model.suspects:
        assert (each.name, each.predicted) == (f"bag{each.row}", CLASSES[each.row % 3])
        assert each.label == CLASSES[(each.row + 1) % 3]
    losses = [suspect.loss for suspect in model.suspects]
    assert losses == sorted(losses, reverse=True) and losses[-1] > 1
    assert model.left_out == {name: {"left_out": 3, "samples": 20} for name in CLASSES}


def test_a_suspect_counts_in_the_objective_as_at_w_0(model):
    samples = [replace(sample, weight=float(row not in WRONG)) for row, sample in enumerate(spoilt())]
    assert model.objective == pytest.approx(true_objective(model.w, samples, 30) + 30 / 60 * len(WRONG), rel=1e-5)


def test_the_model_file_holds_the_suspects(model, tmp_path):
    model.save(tmp_path / "m")
    opened = splf.load_model(tmp_path / "m", FastBags)
    assert (opened.trimmed, opened.suspects, opened.left_out) == (True, model.suspects, model.left_out)


def test_a_task_with_only_the_required_methods_and_any_scale_of_loss():
    class Tenfold(Bags):
        def loss(self, x, y, y_pred, h_pred):
            return 10.0 * (y != y_pred)

    for task, C in ((Bare, 10), (Tenfold, 100)):
        model = splf.train(task, spoilt(24, size=1), "spl-robust", C=C)
        assert sorted(suspect.row for suspect in model.suspects) == WRONG[:4]


def test_clean_labels_and_samples_of_weight_0_are_not_suspects():
    samples = [replace(sample, weight=float(row not in WRONG)) for row, sample in enumerate(spoilt())]
    assert splf.train(FastBags, samples, "spl-robust", C=30).suspects == ()


@pytest.mark.parametrize(("keep", "count"), [(1, 0), (0.9, 6), (0.5, 29), (0.05, 56)])
def test_keep_sets_the_number_but_spares_part_of_each_class(keep, count):
    samples = spoilt()
    samples[1].y = "a"  # With classes of 21 and 19, their shares round up.
    model = splf.train(FastBags, samples, f"spl-robust:keep={keep}", C=30)
    assert len(model.suspects) == count
    assert all(counts["left_out"] < counts["samples"] for counts in model.left_out.values())


def test_wrong_labels_are_found_where_features_outnumber_samples():
    class Wide(FastBags):
        n_features = 3 * 204

    rng = np.random.default_rng(0)
    samples = [replace(s, x=np.hstack([s.x, 0.7 * rng.normal(size=(1, 200))])) for s in spoilt(size=1)]
    model = splf.train(Wide, samples, "spl-robust", C=3)
    found = {suspect.row for suspect in model.suspects}
    assert len(found & set(WRONG)) >= 5 > len(found - set(WRONG))


def test_a_rare_class_that_the_model_gets_wrong_is_kept():
    samples = [sample for sample in bags(n=90, noise=0.5, size=1) if sample.y != "c"]
    samples += [replace(sample, y="c") for sample in samples[:8:2]]
    model = splf.train(FastBags, samples, "spl-robust", C=30)
    assert {guess.y for guess in model.predict(samples[-4:])} == {"a"}
    assert model.left_out["c"] == {"left_out": 0, "samples": 4}


def test_a_hard_but_consistent_group_is_doubted_and_then_cleared():
    """Six samples of b look like a, but for a faint feature of their own."""
    samples = spoilt()
    for sample in samples:
        sample.x = sample.x[[sample.x.max(axis=1).argmax()]] * [1, 1, 1, 0]
    samples += [splf.Sample(np.array([[4.0, 0, 0, 0.5]]), "b") for _ in range(6)]
    model = splf.train(FastBags, samples, "spl-robust", C=200)
    assert not [step for step in model.history if step.stage == "self-paced"][-1].easy[60:].any()
    assert sorted(suspect.row for suspect in model.suspects) == WRONG


def test_a_run_interrupted_in_any_stage_has_suspects_and_resumes(model, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_MOST_TIME_SAVING", np.inf)
    for after in (2, 5, 8, 9, 10):  # In each stage, and between the appeals.
        steps, settings = [], {"C": 30, "checkpoint": tmp_path / str(after)}

        def stop(step, steps=steps, after=after):
            steps.append(step)
            if len(steps) == after:
                raise KeyboardInterrupt

        with pytest.raises(splf.Interrupted) as stopped:
            splf.train(FastBags, spoilt(), "spl-robust", on_step=stop, **settings)
        assert stopped.value.model.objective == steps[-1].objective
        assert len(stopped.value.model.suspects) == (~steps[-1].easy).sum()
        resumed = splf.train(FastBags, spoilt(), "spl-robust", resume=True, **settings)
        assert np.array_equal(resumed.w, model.w) and resumed.suspects == model.suspects


def test_compare_does_not_rank_it_against_F():
    comparison = splf.compare(FastBags, spoilt(), ["cccp", "spl-robust", "spl-robust:keep=0.9"], C=30)
    assert [(wins["solver"], wins["baseline"]) for wins in comparison.wins] == [("spl-robust:keep=0.9", "spl-robust")]


def test_the_command_lists_and_draws_the_suspects(tmp_path):
    table, page = tmp_path / "s.csv", tmp_path / "r.html"
    facts = splf_json(
        "train", "--task", __file__, "--solver", "spl-robust", "-C", 30, "--suspects", table, "--report", page
    )
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header == ["name", "label", "predicted", "loss"] and facts["suspects"] == len(WRONG)
    assert sorted(row[0] for row in rows) == sorted(f"'=bag{row}<b>" for row in WRONG)
    html = page.read_text("utf-8")
    assert [row for row in range(60) if f"drawn =bag{row}&lt;b&gt;" in html] == WRONG


def test_with_no_suspects_the_table_has_its_header(tmp_path):
    shown = command("train", "--task", TOYS, "--solver", "spl-robust:keep=1", "--suspects", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text() == "name,label,predicted,loss\n"
    assert "0 of 30 samples" in shown.stdout


def test_suspects_is_refused_before_training(tmp_path):
    path = tmp_path / "s.csv"
    assert "--solver spl-robust" in command("train", "--task", TOYS, "--suspects", path, status=2).stderr
    command("train", "--task", TOYS, "--solver", "spl-robust", "--suspects", path, "--out", path, status=2)
    assert not path.exists()


def test_the_report_shows_the_cells_of_a_table_s_suspect(tmp_path):
    churn = ["yes", "no"] * 20
    frame = {"calls": [row % 7 + 20 * (label == "yes") for row, label in enumerate(churn)], "label": churn}
    frame["plan"] = ["gold" if calls > 10 else "tin" for calls in frame["calls"]]
    churn[2], churn[5] = "no", "yes"
    task = splf.make_task("table")
    model = splf.train(task, task.from_frame(frame), "spl-robust", report=tmp_path / "r.html")
    assert sorted(suspect.row for suspect in model.suspects) == [2, 5]
    cells = (tmp_path / "r.html").read_text("utf-8").partition("no → yes · row 2")[2].partition("<tr>")[0]
    assert "gold" in cells and ">22" in cells
