"""Measure the digits task on MNIST: python examples/benchmarks/digits.py DATA [pair | ten | settings | pictures]

DATA holds the four IDX files in digits/mnist/. Without a part's name, pair and ten are run.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measure import print_table, splf
from PIL import Image

import spl_framework


def images(data: Path, split: str) -> Path:
    return data / "digits" / "mnist" / f"{split}-images-idx3-ubyte.gz"


def run(data: Path, *arguments: object) -> list[object]:
    done = splf(
        "train", "--task", "digits", "--data", images(data, "train"), "--test", images(data, "t10k"), *arguments
    )
    result = done.json
    return [
        f"{result['objective']:.2f}",
        f"{result['metrics']['test']['error']:.2f}%",
        f"{result['oracle_passes']:.0f}",
        "yes" if result["converged"] else "no",
        f"{result['seconds']['train']:.2f} s",
        f"{done.wall:.1f} s",
        f"{done.cpu:.1f} s",
        f"{done.megabytes:,.0f} MB",
    ]


FIGURES = ["Objective", "Test error", "Passes", "Converged", "Training", "Whole command", "CPU", "Peak memory"]


def pair(data: Path) -> None:
    """Ones against sevens with the paper's model."""
    paper = ["--preset", "paper", "-C", 150, "-o", "classes=1,7"]
    runs = [("cccp", "dual"), ("spl", "dual"), ("spl-plus", "dual"), ("cccp", "osqp"), ("spl", "osqp")]
    splf("train", "--task", "digits", *paper)  # Compiles the kernels, which a user waits for once.
    print_table(
        ["Solver", "Back end", *FIGURES],
        ([f"`{solver}`", f"`{qp}`", *run(data, *paper, "--solver", solver, "--qp", qp)] for solver, qp in runs),
    )


def ten(data: Path) -> None:
    """All ten digits with the default model and solver, with and without rotation."""
    splf("train", "--task", "digits")
    models = {"Default": [], "No rotation (`-o angles=1`)": ["-o", "angles=1"]}
    print_table(["Model", *FIGURES], ([name, *run(data, *options)] for name, options in models.items()))


def held_out(data: Path, count: int) -> tuple[list[spl_framework.Sample], list[spl_framework.Sample]]:
    """The first training images, and the last 10,000 to judge by."""
    samples = spl_framework.read_samples(spl_framework.make_task("digits"), [str(images(data, "train"))])
    return list(samples[:count]), list(samples[50_000:])


def settings(data: Path) -> None:
    """How the defaults were chosen. The test images play no part."""
    train, judge = held_out(data, 10_000)

    def row(options: dict[str, int], factor: float) -> list[object]:
        task = spl_framework.make_task("digits", **options)
        model = spl_framework.train(task, train, C=factor * task.default_C(train))
        changes = [f"`{key}={value}`" for key, value in options.items()] + [f"C × {factor:g}"] * (factor != 1)
        return [", ".join(changes) or "None", f"{model.evaluate(judge)['error']:.2f}%"]

    changed = [{"components": 80}, {"components": 0}, {"angle_cost": False}, {"angles": 1}]
    trials = [({}, 1), ({}, 0.25), ({}, 4), *((options, 1) for options in changed)]
    print_table(["Change from the default", "Held-out error"], (row(*trial) for trial in trials))


def pictures(data: Path) -> None:
    """Held-out digits, turned at random or made to look like photos, under models with and without rotation."""
    train, judge = held_out(data, 10_000)
    models = [spl_framework.train(spl_framework.make_task("digits", angles=angles), train) for angles in (11, 1)]
    rng = np.random.default_rng(0)

    def turned(image: Image.Image) -> Image.Image:
        return image.rotate(rng.uniform(-45, 45), Image.Resampling.BILINEAR)

    def photo(image: Image.Image) -> Image.Image:
        page, side = Image.new("L", (320, 240)), int(rng.integers(100, 220))
        place = int(rng.integers(320 - side)), int(rng.integers(240 - side))
        page.paste(image.resize((side, side), Image.Resampling.BICUBIC), place)
        paper = np.linspace(160, 240, 320) + rng.normal(0, 4, (240, 320))
        blue_ink = 1 - np.asarray(page)[..., None] / 255 * (0.8, 0.8, 0.4)
        return Image.fromarray((paper[..., None] * blue_ink).clip(0, 255).astype(np.uint8))

    def rows() -> Iterator[list[object]]:
        for name, change in {
            "As they are": Image.Image.copy,
            "Turned by up to 45°": turned,
            "As photos": photo,
        }.items():
            with tempfile.TemporaryDirectory() as folder:
                for number, sample in enumerate(judge[:1000]):
                    Path(folder, sample.y).mkdir(exist_ok=True)
                    file = f"{number}.{'jpg' if change is photo else 'png'}"
                    change(Image.fromarray(sample.x)).save(Path(folder, sample.y, file))
                samples = spl_framework.read_samples(models[0].task, [folder], purpose="evaluate")
            yield [name, *(f"{model.evaluate(samples)['error']:.1f}%" for model in models)]

    print_table(["Images", "Error", "Error without rotation"], rows())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pair, ten, settings, pictures)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else ["pair", "ten"]:
        parts[name](arguments.data)
