import textwrap

import pytest

import spl_framework as splf

TOY = '''
    from dataclasses import dataclass

    import numpy as np

    from spl_framework import ListedTask, Sample, hookimpl, option


    class Toy(ListedTask):
        """One of three numbers is far from 0, and its sign is the class."""

        @dataclass(frozen=True)
        class Options:
            note: str = option("", "Changes nothing.")

        n_features, state_version = 4, 1

        def __init__(self, options):
            self.options = options

        def fit(self, samples):
            self.names = {sample.name for sample in samples}

        def state(self):
            return {}

        def restore(self, state, version):
            pass

        def outputs(self, x):
            return range(2)

        def latents(self, x, y):
            return range(3)

        def stratum(self, x, y):
            return y

        def joint_feature(self, x, y, h):
            return np.array([0, 0, x[h], 1.0] if y else [x[h], 1.0, 0, 0])

        def metrics(self, results):
            pairs = list(zip(results.samples, results.predictions))
            return {
                self.options.note or "error": 100 * np.mean([sample.y != guess.y for sample, guess in pairs]),
                "fitted_on": np.mean([sample.name in self.names for sample, _ in pairs]),
            }

        def demo(self, rng):
            samples = [Sample(rng.normal(size=3), n % 2, name=str(rng.random())) for n in range(20)]
            for sample in samples:
                sample.x[rng.integers(3)] += 6 * sample.y - 3
            return samples


    @hookimpl
    def splf_task():
        return Toy
'''


@pytest.fixture(scope="session")
def toy_source():
    return textwrap.dedent(TOY)


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory, toy_source):
    path = tmp_path_factory.mktemp("toy") / "toy.py"
    path.write_text(toy_source)
    return path


@pytest.fixture
def toy(toy_file):
    return splf.make_task(toy_file)
