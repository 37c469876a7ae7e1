"""One convex solve by dlib's Python binding: run_dlib.py PROBLEM ANSWER CACHE_SIZE

It prints the objective F of its result.
"""

import functools
import sys

import dlib
import numpy as np
from exchange import Iterates, read_problem
from models import model_of


class Problem:
    """dlib asks for one sample at a time. The first call with a new w does the inference for all of them."""

    def __init__(self, model, cache_size):
        self.model, self.C, self.epsilon, self.max_cache_size = model, model.C, model.epsilon, cache_size
        self.num_samples, self.num_dimensions = model.n, int(model.n_features)
        self.labels, self.first_latents = model.labels.tolist(), model.first_latents.tolist()
        self.last_row, self.last_norm = model.n, None
        # Making a dlib.vector is the dearest step, so recent ones are kept.
        self.feature = functools.lru_cache(maxsize=8 * model.n)(self._feature)
        self.iterates = Iterates()

    def get_truth_joint_feature_vector(self, row):
        return self.feature(row, self.labels[row], self.first_latents[row])

    def separation_oracle(self, row, w):
        # With its cache on, dlib skips samples, so a new pass need not start at a lower row.
        if row <= self.last_row or (self.max_cache_size and dlib.dot(w, w) != self.last_norm):
            weights, self.last_norm = np.array(w), dlib.dot(w, w)
            self.iterates.note(weights)
            self.classes, self.latents = (answer.tolist() for answer in self.model.most_violated(weights))
        self.last_row, label = row, self.classes[row]
        return float(label != self.labels[row]), self.feature(row, label, self.latents[row])

    def _feature(self, row, label, latent):
        offset, block = self.model.vector(row, label, latent)
        feature = np.zeros(self.num_dimensions)
        feature[offset : offset + len(block)] = block
        return dlib.vector(feature.tolist())


def main(folder, answer, cache_size):
    model = model_of(read_problem(folder))
    problem = Problem(model, int(cache_size))
    w = np.array(dlib.solve_structural_svm_problem(problem))
    problem.iterates.note(w)
    problem.iterates.save(answer)
    print(model.objective(w))


if __name__ == "__main__":
    main(*sys.argv[1:])
