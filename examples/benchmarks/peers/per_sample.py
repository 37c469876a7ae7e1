"""A task in plain Python, one sample a call. The project and pystruct both run this very code."""

import numpy as np


class RotatedDigits:
    """x has a row of features for each angle, and y is 0 or 1."""

    def __init__(self, width):
        self.width, self.n_features = width, 2 * width

    def joint_feature(self, x, y, h):
        feature = np.zeros(self.n_features)
        feature[y * self.width : (y + 1) * self.width] = x[h]
        return feature

    def latent_inference(self, w, x, y):
        return int((x @ w[y * self.width : (y + 1) * self.width]).argmax())

    def loss_augmented_inference(self, w, x, y):
        scores = w.reshape(2, -1) @ x.T
        scores[1 - y] += 1
        return divmod(int(scores.argmax()), len(x))

    def predict(self, w, x):
        return divmod(int((w.reshape(2, -1) @ x.T).argmax()), len(x))

    def loss(self, x, y, y_pred, h_pred):
        return float(y != y_pred)

    def initial_latent(self, x, y, rng):
        return len(x) // 2
