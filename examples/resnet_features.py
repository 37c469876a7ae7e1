"""Make feature maps for the objects task with a pretrained ResNet-18.

    pip install timm
    python resnet_features.py photos maps.npz
    splf train --task objects --data photos -o features=maps.npz -o window=5x5

The script needs timm and PyTorch, and nothing of spl_framework. timm downloads the weights on the first run.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image, ImageOps

# The network's last map has a cell every 32 pixels, so this gives 8 × 8 cells.
SIDE = 256


def feature_map(network: torch.nn.Module, path: Path) -> np.ndarray:
    """An array of shape (rows, columns, channels) that covers the whole upright image."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    pixels = (np.asarray(image) / 255 - network.pretrained_cfg["mean"]) / network.pretrained_cfg["std"]
    with torch.inference_mode():
        cells = network.forward_features(torch.from_numpy(pixels).float().permute(2, 0, 1)[None])
    cells = cells[0].permute(1, 2, 0).numpy()
    # Cells of length 1 on average, like HOG's, so that the task's own C suits them.
    return cells / np.linalg.norm(cells, axis=2).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the images, in any subfolders")
    parser.add_argument("out", type=Path, help="the .npz file to write")
    arguments = parser.parse_args()
    paths = [
        path
        for path in sorted(arguments.folder.rglob("*"))
        if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".webp") and not path.name.startswith(".")
    ]
    if not paths:
        parser.error(f"{arguments.folder} holds no JPEG, PNG or WebP image")
    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    # The task looks an image up by its path from the .npz file's folder.
    maps = {Path(os.path.relpath(path, arguments.out.parent)).as_posix(): feature_map(network, path) for path in paths}
    np.savez(arguments.out, **maps)
    print(f"Wrote {len(maps)} feature maps to {arguments.out}")


if __name__ == "__main__":
    main()
