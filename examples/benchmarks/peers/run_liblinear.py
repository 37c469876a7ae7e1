"""Crammer-Singer by scikit-learn's liblinear: run_liblinear.py PROBLEM ANSWER TOL

It shows no w but its last. It prints the objective of that.
"""

import sys

import numpy as np
from exchange import Iterates, read_problem
from models import model_of
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC


def main(problem, answer, tol):
    arrays = read_problem(problem)
    model, vectors = model_of(arrays), arrays["vectors"][:, 0].astype(np.float64)
    if np.count_nonzero(vectors) < vectors.size / 2:
        vectors = csr_matrix(vectors)  # Both sides find the zeros before the clock starts.
    # Its C multiplies the sum of the slacks. The features already end in a 1.
    svm = LinearSVC(
        multi_class="crammer_singer", C=model.C / model.n, tol=float(tol), fit_intercept=False, random_state=0
    )
    iterates = Iterates()
    w = svm.fit(vectors, model.labels).coef_.ravel()
    iterates.note(w)
    iterates.save(answer)
    print(model.objective(w))


if __name__ == "__main__":
    main(*sys.argv[1:])
