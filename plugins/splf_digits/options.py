"""The options of the digits task."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spl_framework import FloatArray, InputError, option


@dataclass(frozen=True)
class DigitsOptions:
    classes: tuple[str, ...] = option((), "Use only the images of these classes, such as 1,7. Empty means all.")
    features: Literal["gradients", "pixels"] = option(
        "gradients", "Describe a rotated image by histograms of its gradients, or by its pixels."
    )
    components: int = option(
        160, "Keep up to this many principal components of the features. 0 keeps the features as they are.", minimum=0
    )
    angles: int = option(11, "How many rotations to try, an odd number. 1 means no rotation.", minimum=1, maximum=73)
    max_angle: float = option(60.0, "The largest rotation each way, in degrees.", minimum=0, maximum=180)
    angle_cost: bool = option(True, "Let each class learn what a rotation costs, in proportion to its square.")
    ink: Literal["auto", "dark", "light"] = option(
        "auto", "Whether the ink is darker or lighter than the paper. auto judges by the border.", reading=True
    )
    transpose: bool | None = option(
        None, "Swap the rows and columns of the images in arrays and tables. By default only EMNIST's.", reading=True
    )

    def __post_init__(self) -> None:
        if self.angles % 2 == 0:
            raise InputError(f"angles must be odd, so that 0° is among them; try angles={self.angles + 1}")
        if len(set(self.classes)) == 1:
            raise InputError(f"classes names one class only ({self.classes[0]!r}); name two or more, as in classes=1,7")

    @property
    def degrees(self) -> FloatArray:
        """The counter-clockwise rotation that each latent value stands for."""
        half = self.angles // 2
        return np.arange(-half, half + 1) * self.max_angle / max(half, 1)
