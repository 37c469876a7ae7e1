"""Generated batches of parts. One part that is both hot and worn makes its batch fail."""

from typing import Any

import numpy as np


def inspected_batches(rng: np.random.Generator, count: int = 200) -> dict[str, list[Any]]:
    rows = []
    for batch in range(count):
        size = int(rng.integers(2, 8))
        faulty = rng.integers(size) if batch % 2 else -1
        for part in range(size):
            heat, wear, mass = rng.normal(size=3) + (part == faulty) * np.array([3, 3, 0])
            rows.append(
                {
                    "label": "yes" if batch % 2 else "no",
                    "batch": f"batch {batch + 1}",
                    "part": f"{batch + 1}-{part + 1}" + " (faulty)" * bool(part == faulty),
                    "temperature": 60 + 5 * heat,
                    "wear": 0.2 + 0.02 * wear,
                    "mass": np.nan if rng.random() < 0.1 else 900 + 40 * mass,
                    "supplier": ("north", "south", "west")[rng.integers(3)],
                }
            )
    return {name: [row[name] for row in rows] for name in rows[0]}
