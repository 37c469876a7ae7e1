"""CCCP by pystruct: run_pystruct.py PROBLEM ANSWER [SETTING=NUMBER]...

The settings are `OneSlackSSVM`'s. It prints the objective of its result, as its own model sees it.
"""

import contextlib
import sys

import numpy as np
from exchange import Iterates, read_problem
from models import model_of
from pystruct.learners import LatentSSVM, OneSlackSSVM
from pystruct.models import StructuredModel


class Batched(StructuredModel):
    """x is a sample's row, and pystruct's y is the number h × classes + class."""

    def __init__(self, model):
        self.model, self.size_joint_feature = model, model.n_features
        self.X, self.Y = list(range(model.n)), model.labels.tolist()
        self.first = model.first_latents * model.n_classes + model.labels
        self.imputed_with = None

    def batch_loss_augmented_inference(self, X, Y, w, relaxed=None):
        classes, latents = self.model.most_violated(w)
        return latents.astype(np.intp) * self.model.n_classes + classes

    def batch_joint_feature(self, X, Y):
        latents, classes = np.divmod(Y, self.model.n_classes)
        return self.model.total(classes, latents)

    def batch_loss(self, Y, Y_hat):
        return Y_hat % self.model.n_classes != self.model.labels

    def latent(self, x, y, w):
        """pystruct has no batch method for this, so the first call with a new w answers for all samples."""
        if w is not self.imputed_with:
            self.imputed_with = w
            self.imputed = self.model.impute(w).astype(np.intp) * self.model.n_classes + self.model.labels
        return self.imputed[x]

    def joint_feature(self, x, y):
        """Only the inference cache calls this and `loss`."""
        offset, block = self.model.vector(x, y % self.model.n_classes, y // self.model.n_classes)
        feature = np.zeros(self.size_joint_feature)
        feature[offset : offset + len(block)] = block
        return feature

    def loss(self, y, y_hat):
        return float((y - y_hat) % self.model.n_classes != 0)


class OneSlack(OneSlackSSVM):
    def _objective(self, X, Y):
        """After each solve pystruct makes a slow per-sample pass for its log alone. It is spared that."""
        return 0.0


class Converged(Exception):
    pass


def train(model, adapter, settings):
    """pystruct stops only when no latent value moves. It is given the project's earlier stop, off the clock."""
    iterates, objectives = Iterates(), [np.inf, np.inf]

    def stop_if_converged(learner, _):
        with iterates.paused():
            objectives.append(model.objective(learner.w))
        # From random latent values the first falls are tiny, and stopping there would leave no model.
        if objectives[-3] - objectives[-1] <= model.epsilon * model.C and objectives[-1] < 0.98 * model.C:
            raise Converged

    # Its C multiplies the sum of the slacks, and its tol bounds the gap in their mean.
    convex = OneSlack(
        adapter, C=model.C / model.n, tol=model.epsilon, logger=lambda solver, _: iterates.note(solver.w), **settings
    )
    with contextlib.suppress(Converged):
        LatentSSVM(convex, latent_iter=100, logger=stop_if_converged).fit(adapter.X, adapter.Y, adapter.first)
    return iterates, convex.w


def main(problem, answer, *settings):
    arrays = read_problem(problem)
    model = model_of(arrays)
    adapter = Batched(model)
    pairs = (setting.split("=") for setting in settings)
    iterates, w = train(model, adapter, {key: int(text) if text.isdigit() else float(text) for key, text in pairs})
    iterates.save(answer)
    print(model.objective(w))


if __name__ == "__main__":
    main(*sys.argv[1:])
