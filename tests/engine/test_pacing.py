import numpy as np
import pytest

import spl_framework as splf
from spl_framework.solvers import paces

LOSSES = np.array([0.0, 0.5, 1.5, 2.0, 3.0])


@pytest.mark.parametrize(
    ("pace", "expected"),
    [
        (paces.hard, [1, 1, 1, 1, 0]),
        (paces.linear, [1, 0.75, 0.25, 0, 0]),
        (paces.logarithmic, [1, np.log(0.625) / np.log(0.5), np.log(0.875) / np.log(0.5), 0, 0]),
        (paces.mixture, [1, 1, 2 * (1 / 1.5 - 1 / 2), 0, 0]),
        (paces.diversity, [1, 1, 1, 1, 1]),
    ],
)
def test_pace_values(pace, expected):
    pacing = splf.Pacing(LOSSES, np.full(5, 2.0), np.array([0, 0, 0, 0, 1]), np.random.default_rng(0))
    assert pace(pacing) == pytest.approx(expected)


def test_the_random_pace_grows_like_the_hard_one():
    sets = [
        paces.random(splf.Pacing(LOSSES, np.full(5, threshold), np.zeros(5, int), np.random.default_rng(1)))
        for threshold in (0.6, 2.5)
    ]
    assert [v.sum() for v in sets] == [2, 4] and (sets[0] <= sets[1]).all()


class Mean:
    def __init__(self, values):
        self.values = np.array(values, float)

    def fit(self, weights, tolerance):
        mean = np.average(self.values, weights=weights)
        return splf.Fit(mean, (self.values - mean) ** 2)


def test_any_learner_can_be_paced_and_meets_its_outlier_last():
    paced = splf.self_paced(Mean([*range(10), 100]), np.ones(11))
    assert paced.converged and paced.model == pytest.approx(145 / 11)
    assert np.array([step.easy for step in paced.rounds]).sum(axis=0).argmin() == 10


class Fixed:
    losses = np.concatenate([np.linspace(0.9, 0.99, 20), np.linspace(1.01, 1.1, 19)])

    def fit(self, weights, tolerance):
        return splf.Fit(None, self.losses)


@pytest.mark.parametrize("balance", [False, True])
def test_the_easy_half_is_never_one_class(balance):
    strata = np.repeat([0, 1], [20, 19])
    paced = splf.self_paced(Fixed(), np.ones(39), splf.Schedule(balance=balance), strata=strata)
    first = paced.rounds[2].easy
    assert first[strata == 1].sum() == 10 and first[strata == 0].sum() == (11 if balance else 20)


def test_a_pace_that_never_lets_all_in_is_named(tmp_path):
    path = tmp_path / "never.py"
    path.write_text(
        "import spl_framework\n@spl_framework.hookimpl\ndef splf_pace():\n    return lambda pacing: 0 * pacing.losses\n"
    )
    with pytest.raises(splf.PluginError, match=r"never\.py leaves samples out"):
        splf.self_paced(Fixed(), np.ones(39), splf.Schedule(pace=str(path)))


class Giving:
    def __init__(self, losses):
        self.losses = losses

    def fit(self, weights, tolerance):
        return splf.Fit(None, self.losses)


@pytest.mark.parametrize("losses", [LOSSES * np.nan, LOSSES - 1, LOSSES[:3], LOSSES[:, None]])
def test_losses_that_cannot_be_paced_are_refused(losses):
    with pytest.raises(splf.InputError, match="5 finite losses"):
        splf.self_paced(Giving(losses), np.ones(5))


@pytest.mark.parametrize("names", [("no", "yes"), (-1, 1), (0.0, 1e9)])
def test_classes_may_have_any_names_and_losses_may_be_a_list(names):
    def easy_sets(learner, classes):
        paced = splf.self_paced(learner, np.ones(39), strata=list(np.repeat(classes, [20, 19])))
        return [step.easy.tolist() for step in paced.rounds]

    assert easy_sets(Giving(list(Fixed.losses)), names) == easy_sets(Fixed(), (0, 1))


def test_the_callback_hears_each_round_with_its_model():
    heard = []
    paced = splf.self_paced(Mean([*range(10), 100]), np.ones(11), on_round=heard.append)
    assert [step.objective for step in heard] == [step.objective for step in paced.rounds]
    assert heard[0].model == pytest.approx(145 / 11) and min(step.model for step in heard) < 10


def test_a_warm_up_of_no_iterations_makes_one():
    paced = splf.self_paced(Mean([*range(10), 100]), np.ones(11), splf.Schedule(warm_up=0))
    assert [step.stage for step in paced.rounds[:2]] == ["warm-up", "self-paced"]


def test_an_infinite_mu_is_refused():
    with pytest.raises(splf.InputError, match="finite mu"):
        splf.self_paced(Mean([*range(10), 100]), np.ones(11), splf.Schedule(mu=np.inf))
