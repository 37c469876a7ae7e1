"""CCCP and self-paced learning, written plainly from docs/solvers.md. The solvers must follow them step by step.

Both sides solve each convex step exactly, so any difference between them is one of method.
"""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.optimize import minimize

import spl_framework as splf

N, C, MU, EPSILON = 16, 20.0, 1.3, 1e-3
OUTPUTS, LATENTS, WIDTH = range(2), range(3), 3
D = len(OUTPUTS) * WIDTH
TOLERANCE = EPSILON * C  # F(0) = C under 0/1 loss.
SEEDS = range(6)


class Row(NamedTuple):
    objective: float
    K: float = 0.0  # While there is no self-pacing.
    easy: tuple[int, ...] = tuple(range(N))


def reference_cccp(data, latents=(0,) * N, before=np.inf):
    history, earlier_fall = [], 0.0
    while True:
        w = convex_step(data, anchors_of(data, latents), np.full(N, C / N))
        latents = impute(data, w)
        history.append(Row(objective(data, w)))
        fall = before - history[-1].objective
        if history[1:] and max(earlier_fall, 0) + fall <= TOLERANCE / 10:  # As there are under 1,000 samples.
            return history
        before, earlier_fall = history[-1].objective, fall


def reference_spl(data, rescale):
    history, latents = [], (0,) * N
    for _ in range(2):  # 1. Warm up.
        w = convex_step(data, anchors_of(data, latents), np.full(N, C / N))
        latents = impute(data, w)
        history.append(Row(objective(data, w)))
    median = np.sort(losses(data, w, anchors_of(data, latents)))[N // 2]
    K = 1 / max(median * (1 + 1e-9), 0.01 * C / N)  # 2. Just over half are easy.
    trained_on = None
    while trained_on is None or not trained_on.all():
        anchors = anchors_of(data, impute(data, w))  # 3. Impute.
        settled = abs(history[-2].objective - history[-1].objective) <= TOLERANCE
        v = losses(data, w, anchors) <= 1 / K
        while not v.any() or (settled and np.array_equal(v, trained_on)):
            K /= MU
            v = losses(data, w, anchors) <= 1 / K
        w, trained_on = alternate_search(data, anchors, v, K, rescale)  # 4.
        history.append(Row(objective(data, w), K, tuple(np.flatnonzero(trained_on))))
        K /= MU  # 5.
    return history + reference_cccp(data, impute(data, w), history[-1].objective)


def alternate_search(data, anchors, v, K, rescale):
    rounds, lowest = [], np.inf
    for _ in range(5):
        w = convex_step(data, anchors, C * v / (v.sum() if rescale else N))
        paced = w @ w / 2 + v @ (losses(data, w, anchors) - 1 / K)
        rounds.append((paced, w, v))
        following = losses(data, w, anchors) <= 1 / K
        if lowest - paced <= TOLERANCE or np.array_equal(following, v) or not following.any():
            break
        v, lowest = following, paced
    return min(rounds, key=lambda found: found[0])[1:]


def phi(x, y, h):
    return np.outer(np.eye(len(OUTPUTS))[y], x[h]).ravel()


def best_latent(w, x, y):
    """Latent values often tie at a convex step's optimum, and rounding must not choose between them."""
    scores = np.array([w @ phi(x, y, h) for h in LATENTS])
    return int(np.argmax(scores > scores.max() - 1e-6))


def impute(data, w):
    return [best_latent(w, s.x, s.y) for s in data]


def anchors_of(data, latents):
    return np.array([phi(s.x, s.y, h) for s, h in zip(data, latents, strict=True)])


def constraints(data, anchors):
    """Sample i, anchor − Φ and Δ, for each constraint w·(anchor − Φ) ≥ Δ − ξᵢ."""
    listed = [
        (i, anchors[i] - phi(s.x, y, h), float(y != s.y)) for i, s in enumerate(data) for y in OUTPUTS for h in LATENTS
    ]
    return map(np.array, zip(*listed, strict=True))


def losses(data, w, anchors):
    """(C/n)·ξ."""
    _, differences, margins = constraints(data, anchors)
    return C / N * (margins - differences @ w).reshape(N, -1).max(axis=1)


def objective(data, w):
    return w @ w / 2 + losses(data, w, anchors_of(data, impute(data, w))).sum()


def convex_step(data, anchors, costs):
    """The w that minimises ½‖w‖² + costs·ξ, by an active-set method on z = (w, ξ) with every constraint listed."""
    owners, differences, margins = constraints(data, anchors)
    matrix = np.hstack([differences, np.eye(N)[owners]])
    found = minimize(
        lambda z: (z[:D] @ z[:D] / 2 + costs @ z[D:], np.r_[z[:D], costs]),
        np.r_[np.zeros(D), np.ones(N)],
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda z: matrix @ z - margins, "jac": lambda z: matrix},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert found.status in (0, 8), found.message  # 8: rounding leaves no direction of descent.
    return found.x[:D]


class Bags(splf.ListedTask):
    n_features = D

    def joint_feature(self, x, y, h):
        return phi(x, y, h)

    def outputs(self, x):
        return OUTPUTS

    def latents(self, x, y):
        return LATENTS

    def initial_latent(self, x, y, rng):
        return 0

    def latent_inference(self, w, x, y):
        return best_latent(w, x, y)


class ExactQP:
    def __init__(self, data):
        self.data = data

    def start(self, problem):
        self.problem = problem
        return self

    def solve(self, anchors, sample_weights, tolerance):
        dense = np.column_stack([anchors.features.dot(unit) for unit in np.eye(D)])
        w = convex_step(self.data, dense, C / N * sample_weights)
        return splf.QPSolution(w, self.problem.slacks(w, anchors), 0.0)


def bags(seed):
    """One instance of each bag, most often the first, leans towards its class. The classes overlap."""
    rng, data = np.random.default_rng(seed), []
    for i in range(N):
        x = rng.normal(size=(len(LATENTS), WIDTH))
        x[rng.choice(LATENTS, p=[0.6, 0.2, 0.2]), i % 2] += 1.5
        # The engine may keep features in single precision.
        data.append(splf.Sample(x.astype(np.float32).astype(np.float64), i % 2))
    return data


def assert_follows(solver, data, expected):
    model = splf.train(Bags(), data, solver, qp=ExactQP(data), C=C, epsilon=EPSILON)
    lowest = min(row.objective for row in expected)
    assert expected[0].objective < 0.95 * C, "nearer F(0) the tolerance shrinks, which the references leave out"
    assert [tuple(np.flatnonzero(step.easy)) for step in model.history] == [row.easy for row in expected]
    assert [step.K or 0 for step in model.history] == pytest.approx([row.K for row in expected], rel=1e-4)
    assert [step.objective for step in model.history] == pytest.approx([row.objective for row in expected], rel=1e-4)
    assert model.converged
    assert (model.objective, objective(data, model.w)) == pytest.approx((lowest, lowest), rel=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_cccp_follows_the_reference(seed):
    data = bags(seed)
    assert_follows("cccp", data, reference_cccp(data))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("solver", "rescale"), [("spl", True), ("spl:rescale=false", False)])
def test_spl_follows_the_reference(solver, rescale, seed):
    data = bags(seed)
    assert_follows(solver, data, reference_spl(data, rescale))
