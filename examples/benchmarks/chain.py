"""The chain task against CRFsuite on the same features: ``python chain.py FOLDER``. Needs python-crfsuite.

The folder holds ``train``, ``dev`` and ``test`` in CoNLL-U. Each setting is trained in a process of its own, and the
one with the best accuracy on dev is reported. Times are CPU seconds of training, after reading and compiling.
CRFsuite is charged our time for computing the features, and nothing for handing them over.
``python chain.py FOLDER plugin`` times ``examples/tagger.py`` beside the built-in task instead.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import measure, print_table

import spl_framework as splf
from splf_chain import word_features

HIDDEN = 0.8
# Left to its own stop rule, L-BFGS takes about 300 iterations on all tags, which would flatter our time.
# The labels, the trainer, and the settings to choose from. Ours run with their defaults.
TRIALS = [
    ("all", "lbfgs", [{"c2": c2, "max_iterations": 100} for c2 in (0.01, 0.03)]),
    ("all", "ap", [{"max_iterations": 10}, {"max_iterations": 20}]),
    ("all", "pa", [{"max_iterations": 10}, {"max_iterations": 20}]),
    ("all", "cccp", [None]),
    ("20% of sentences", "lbfgs", [{"c2": 0.01}, {"c2": 0.03}, {"c2": 0.1}]),
    ("20% of tokens", "cccp", [None]),
    ("20% of tokens", "spl", [None]),
]


def labelled(samples, labels):
    rng = np.random.default_rng(0)
    if labels == "20% of sentences":
        return [samples[row] for row in rng.permutation(len(samples))[: round(len(samples) * (1 - HIDDEN))]]
    if labels == "20% of tokens":
        return [replace(each, y=tuple("?" if rng.random() < HIDDEN else tag for tag in each.y)) for each in samples]
    return samples


def ours(samples, solver):
    splf.train("chain", samples[:30], solver)  # Loads the compiled code.
    start = time.process_time()
    model = splf.train("chain", samples, solver)
    figures = {"seconds": time.process_time() - start, "passes": model.oracle_passes, "objective": model.objective}
    return figures, lambda others: [prediction.y for prediction in model.predict(others)]


def crfsuite(samples, algorithm, setting, scratch):
    import pycrfsuite

    task = splf.make_task("chain")
    task.fit(samples[:30])
    start = time.process_time()
    task.fit(samples)
    task.batch(samples)
    seconds = time.process_time() - start

    def features(sample):
        return [[name for name in token if name in task.vocabulary.numbers] for token in word_features(sample.x.words)]

    trainer, tagger = pycrfsuite.Trainer(algorithm, setting, verbose=False), pycrfsuite.Tagger()
    for sample in samples:
        trainer.append(features(sample), sample.y)
    start = time.process_time()
    trainer.train(f"{scratch}/model")
    figures = {"seconds": seconds + time.process_time() - start, "passes": len(trainer.logparser.iterations)}
    tagger.open(f"{scratch}/model")
    return figures, lambda others: [tagger.tag(features(sample)) for sample in others]


def trial(folder, labels, trainer, setting):
    task = splf.make_task("chain", column="upos")
    train, dev, test = (splf.read_samples(task, Path(folder, part)) for part in ("train", "dev", "test"))
    train = labelled(train, labels)
    with tempfile.TemporaryDirectory() as scratch:
        figures, predict = ours(train, trainer) if setting is None else crfsuite(train, trainer, setting, scratch)
        for name, samples in (("dev", dev), ("test", test)):
            right = np.concatenate(predict(samples)) == np.concatenate([sample.y for sample in samples])
            figures[name] = 100 * right.mean()
    return figures


def row(labels, trainer, runs):
    setting, run = max(((setting, run.result()) for setting, run in runs), key=lambda pair: pair[1].json["dev"])
    figures = run.json
    return (
        labels,
        f"`{trainer}`" if setting is None else f"CRFsuite `{trainer}`, {json.dumps(setting)}",
        *(f"{figures[name]:.2f}" for name in ("dev", "test")),
        f"{figures['seconds']:.1f}",
        f"{figures['passes']:.0f}",
        f"{run.megabytes:.0f}",
        f"{figures['objective']:.1f}" if setting is None else "",
    )


def beside_plugin(folder):
    """The first, tiny run compiles the plugin's search, and loads the built-in task's from the cache."""

    def timed(name):
        task = splf.make_task(name)
        train, test = (splf.read_samples(task, Path(folder, part)) for part in ("train", "test"))
        start = time.process_time()
        splf.train(task, train[:30], "cccp")
        compiled = time.process_time()
        model = splf.train(task, train, "cccp")
        end = time.process_time()
        figures = end - compiled, end - start, 100 - model.evaluate(test)["error"]
        return Path(name).name, *(f"{figure:.2f}" for figure in figures)

    names = "chain", str(Path(__file__).parents[1] / "tagger.py")
    print_table(("Task", "CPU s", "With compiling", "Test %"), map(timed, names))


def main(folder):
    def start(*arguments):
        return pool.submit(measure, sys.executable, __file__, folder, json.dumps(arguments))

    with ThreadPoolExecutor(2) as pool:
        started = [
            (labels, trainer, [(setting, start(labels, trainer, setting)) for setting in settings])
            for labels, trainer, settings in TRIALS
        ]
        header = "Tags known", "Trainer", "Dev %", "Test %", "CPU s", "Passes", "Peak MB", "Objective"
        print_table(header, (row(*each) for each in started))


if __name__ == "__main__":
    if sys.argv[2:] == ["plugin"]:
        beside_plugin(sys.argv[1])
    elif len(sys.argv) == 3:
        print(json.dumps(trial(sys.argv[1], *json.loads(sys.argv[2]))))
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
