"""What a pretrained model gave for each input, kept on disk."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from spl_framework.core.arrays import AnyArray
from spl_framework.datasets.cache import cache_root
from spl_framework.files.inputs import not_an_input
from spl_framework.files.writing import make_folder, replacing
from spl_framework.pretrained.models import Pretrained

Input = TypeVar("Input")


def cached_arrays(
    model: Pretrained,
    recipe: str,
    inputs: Sequence[Input],
    content: Callable[[Input], bytes],
    prepare: Callable[[], Callable[[Input], AnyArray]],
) -> list[Path]:
    """A complete ``.npy`` file for each input. Those that the cache lacks are computed, under a progress bar.

    Parameters
    ----------
    recipe
        Names all else that decides the arrays, such as the layers and a version of the code.
    content
        The bytes that tell one input from another.
    prepare
        Loads the network, and gives the function from an input to its array. It is called only if one is missing.
    """
    # A revision names the files, wherever they lie, so a moved folder keeps its arrays.
    folder = cache_root() / "pretrained" / re.sub(r"\W", "-", model.revision)
    prefix = json.dumps(recipe).encode()
    paths = [folder / f"{hashlib.sha256(prefix + content(each)).hexdigest()}.npy" for each in inputs]
    missing = {path: index for index, path in enumerate(paths) if not _is_whole(path)}
    if missing:
        make_folder(folder)
        compute = prepare()
        with _progress_bar() as bar:
            for path, index in bar.track(missing.items(), description=Path(model.name).name):
                array = compute(inputs[index])
                with not_an_input(), replacing(path) as file:
                    np.save(file, array, allow_pickle=False)
    return paths


def _is_whole(path: Path) -> bool:
    try:
        with not_an_input():
            np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError):
        return False
    return True


def _progress_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
