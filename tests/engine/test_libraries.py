"""One use of each library that the other short files of `.ci/lowest` leave out."""

import pytest
from command import TOYS, splf_json
from toys import FastBags, bags

import spl_framework as splf


def test_osqp_reaches_the_objective_of_our_own_back_end():
    ours, theirs = (splf.train(FastBags, bags(size=1), "cccp", qp=qp, C=1, epsilon=1e-4) for qp in ("dual", "osqp"))
    assert theirs.converged and theirs.objective == pytest.approx(ours.objective, abs=1e-3)


def test_hypothesis_checks_a_task():
    assert splf_json("check", TOYS, "--examples", 2)["passed"]


def test_scikit_learn_cross_validates_the_estimators():
    selection = pytest.importorskip("sklearn.model_selection")
    from spl_framework.sklearn import LatentSVC, SelfPacedClassifier

    samples = bags(size=1, noise=0.3)
    X, y = [sample.x[0] for sample in samples], [sample.y for sample in samples]
    for estimator in (LatentSVC(solver="em", random_state=0), SelfPacedClassifier()):
        assert selection.cross_val_score(estimator, X, y, cv=2, error_score="raise").min() == 1
