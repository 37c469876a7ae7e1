"""A photo's map: one vector of unit length for each patch, from a frozen network."""

import json
import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from spl_framework import AnyArray, InputError
from spl_framework.pretrained import Pretrained, cached_arrays
from splf_objects.photos import Photo

_RECIPE = "objects: patch vectors 1"
# A convolutional network's cell is 32 pixels wide, so as many would cost five times the pixels.
_PATCHES, _CELLS, _CELL_PIXELS = 256, 144, 32
_FEWEST, _MOST = 6, 36
# Class and register tokens come before the patches. A model that has more, such as YOLOS, has others after them.
_MOST_EXTRA_TOKENS = 17
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


def map_files(backbone: Pretrained, photos: Sequence[Photo]) -> list[Path]:
    """Each photo's file in the cache, with a float16 array of shape (rows, columns, channels)."""
    return cached_arrays(backbone, _RECIPE, photos, _content, partial(_mapper, backbone))


def _content(photo: Photo) -> bytes:
    return str(photo.pixels.shape).encode() + photo.pixels.tobytes()


def _grid(photo: Photo, count: int) -> tuple[int, int]:
    """About so many cells, which are near square unless the photo is a strip."""
    height, width, _ = photo.pixels.shape
    rows = min(max(round(math.sqrt(count * height / width)), _FEWEST), _MOST)
    return rows, min(max(round(count / rows), _FEWEST), _MOST)


def _mapper(backbone: Pretrained) -> Callable[[Photo], AnyArray]:
    network = backbone.network()
    import torch

    if network.main_input_name != "pixel_values":
        raise InputError("this model does not take images alone; give a ViT or a ResNet", backbone.name)
    saved = backbone.folder() / "preprocessor_config.json"
    colours = _IMAGENET | (json.loads(saved.read_bytes()) if saved.exists() else {})
    patch = getattr(network.config, "patch_size", None)
    # A Swin, a ConvNeXt or a MobileViT has patches too, but merges them in stages.
    has_stages = hasattr(network.config, "depths") or hasattr(network.config, "hidden_sizes")
    is_flat = isinstance(patch, int) and not has_stages
    stride, count = (int(patch or 0), _PATCHES) if is_flat else (_CELL_PIXELS, _CELLS)

    def map_of(photo: Photo) -> AnyArray:
        rows, columns = _grid(photo, count)
        image = Image.fromarray(photo.pixels).resize((columns * stride, rows * stride), Image.Resampling.BICUBIC)
        pixels = ((np.asarray(image) / 255 - colours["image_mean"]) / colours["image_std"]).astype(np.float32)
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.device)
        try:
            with torch.inference_mode():
                output = network(pixel_values=batch, **({"interpolate_pos_encoding": True} if is_flat else {}))
        except (RuntimeError, TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"failed on a photo ({cause}); give a ViT or a ResNet", backbone.name) from error
        states = output.last_hidden_state[0].cpu().numpy()
        if states.ndim == 3 and states.shape[1] >= rows:
            vectors = states.transpose(1, 2, 0)
        elif (
            states.ndim == 2
            and 0 <= len(states) - rows * columns <= _MOST_EXTRA_TOKENS
            and not hasattr(output, "ids_restore")
        ):
            vectors = states[-rows * columns :].reshape(rows, columns, -1)
        else:
            raise InputError("this model's output is no grid of patches; give a ViT or a ResNet", backbone.name)
        return (vectors / np.maximum(np.linalg.norm(vectors, axis=2, keepdims=True), 1e-12)).astype(np.float16)

    return map_of
