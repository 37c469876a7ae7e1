import pytest

from kit import wrong_solving, wrong_structures, wrong_tasks
from spl_framework import PluginError, Sample, make_task, train
from spl_framework.tasks.reading import demo_samples
from spl_framework.testing import check

pytestmark = pytest.mark.slow


def name_of(plugin):
    return plugin.__name__


def failures(plugin, **settings):
    (report,) = check(plugin, **settings)
    return [verdict for verdict in report.verdicts if verdict.failure]


@pytest.mark.parametrize("plugin", wrong_tasks.EXPECTED, ids=name_of)
def test_the_expected_law_catches_it_and_no_law_before_it_does(plugin, monkeypatch):
    monkeypatch.setattr("spl_framework.testing.trial._SHRINK_SECONDS", 0)
    law, saying = wrong_tasks.EXPECTED[plugin]
    # Hypothesis's cases vary with the modules that are loaded, so one seed may miss a rare fault.
    for seed in range(5):
        failed = failures(plugin, laws=[law], seed=seed, examples=50 if law == "latent-inference" else 20)
        if failed and saying in " ".join(str(failed[0]).split()):
            break
    assert [verdict.law for verdict in failed] == [law]
    assert saying in " ".join(str(failed[0]).split())


@pytest.mark.parametrize("plugin", wrong_tasks.SOUND + wrong_structures.SOUND + wrong_solving.SOUND, ids=name_of)
def test_the_sound_plugins_that_they_are_made_from_pass(plugin):
    assert [str(verdict) for verdict in failures(plugin, examples=8)] == []


def test_a_failure_is_shrunk_and_leads_to_the_method():
    (verdict,) = failures(wrong_tasks.LastPositionMissed, laws=["prediction"], seed=3)
    failure = verdict.failure
    assert failure.example["x"].count(",") == 2
    assert failure.example["w"].count("w[") <= 2
    assert "h = 0" in failure.values["its answer"] and "h = 1" in failure.values["better"]
    assert failure.places[0].endswith("(LastPositionMissed.predict)")
    assert "seed=3" in failure.replay


def test_one_fault_fails_one_law_and_holds_up_those_that_rest_on_it():
    (report,) = check(wrong_tasks.MutatesW, examples=10)
    assert [verdict.law for verdict in report.verdicts if verdict.status != "skipped"] == ["no-mutation"]
    assert report.verdicts[1].note == "fix no-mutation first"


def test_an_approximate_task_is_spared_the_laws_of_optimality_only():
    class Approximate(wrong_tasks.GreedyForest):
        approximate_inference = True

    (report,) = check(Approximate, examples=10)
    statuses = {verdict.law: verdict.status for verdict in report.verdicts}
    assert report.passed
    assert (statuses["latent-inference"], statuses["truth"]) == ("skipped", "passed")


def train_on_demo(plugin, **settings):
    task = make_task(plugin)
    return train(task, demo_samples(task, 0, 0), "cccp", **settings)


def test_training_stops_at_latent_inference_that_falls_below_its_anchor():
    with pytest.raises(PluginError, match=r"latent inference of task WorstLatent .* sample \d+ .*`splf check Worst"):
        train_on_demo(wrong_tasks.WorstLatent)


def test_training_stops_at_loss_augmented_inference_that_falls_below_a_known_candidate():
    with pytest.raises(PluginError, match=r"loss-augmented inference of task UnlistedLossLeftOut .*`splf check"):
        train_on_demo(wrong_tasks.UnlistedLossLeftOut)


def test_training_lets_a_sound_task_and_an_approximate_one_through():
    class Approximate(wrong_tasks.WorstLatent):
        approximate_inference = True

    assert train_on_demo(wrong_tasks.OtherTies).converged
    assert train_on_demo(Approximate).history


@pytest.mark.parametrize(
    "method", ["joint_feature", "latent_inference", "loss_augmented_inference", "loss", "initial_latent"]
)
def test_an_exception_in_training_names_the_plugin_the_method_and_the_sample(method):
    samples = demo_samples(wrong_tasks.Unlisted(), 0, 0)
    samples[4] = odd = Sample(samples[4].x, 1, name="odd one")

    def failing(self, *arguments):
        if any(argument is odd.x for argument in arguments):
            raise KeyError("lost")
        return getattr(wrong_tasks.Unlisted, method)(self, *arguments)

    with pytest.raises(PluginError, match=rf"task Raises failed in {method} on sample 5 \(odd one\): KeyError.*line"):
        train(type("Raises", (wrong_tasks.Unlisted,), {method: failing}), samples, "cccp")


def test_an_exception_in_a_back_end_is_not_blamed_on_the_solver():
    class Raises(wrong_solving.Forwarding):
        def solve(self, anchors, sample_weights, tolerance):
            raise ZeroDivisionError

    with pytest.raises(PluginError, match="qp Raises failed in solve: ZeroDivisionError"):
        train_on_demo(wrong_tasks.Unlisted, qp=Raises)
