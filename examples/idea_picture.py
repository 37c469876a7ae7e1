"""Draw the idea of a latent SVM from a real run on the `objects` demo.

python examples/idea_picture.py docs/images/idea.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle
from PIL import Image

import spl_framework as splf

if len(sys.argv) != 2:
    sys.exit(__doc__)

# With every window a candidate, the first boxes are random, and only the labels can move them.
task = splf.make_task("objects", candidates=0, scales=(0.5, 0.67), flip=False)
training, unseen = (task.demo(np.random.default_rng(seed)) for seed in (0, 1))
model = splf.train(task, training)
print("On new photos:", model.evaluate(unseen))

SHOWN = 3  # The first photo of each class.
labels = [f"“{sample.y}”" for sample in training]
first_boxes, last_boxes = (model.history[t].notes["boxes"] for t in (0, -1))
guesses = model.predict(unseen)
found_boxes = [model.task.box(sample.x, guess.h) for sample, guess in zip(unseen, guesses, strict=True)]
columns = [
    ("You give", "photos and labels,\nbut no boxes", training, labels, None, None),
    ("It guesses", "a box for each,\nat first at random", training, labels, first_boxes, "#d55e00"),
    ("It learns", "by turns: fit the boxes,\nthen move the boxes", training, labels, last_boxes, "#0b63e5"),
    ("You get", "a label and a box\nfor new photos", unseen, [guess.y for guess in guesses], found_boxes, "#0b63e5"),
]

figure, axes = plt.subplots(SHOWN, len(columns), figsize=(10, 5.6))
figure.subplots_adjust(left=0.01, right=0.99, top=0.83, bottom=0.015, wspace=0.16, hspace=0.07)
for number, (title, subtitle, samples, names, boxes, colour) in enumerate(columns):
    above = {"xy": (0.5, 1), "xycoords": "axes fraction", "textcoords": "offset points", "ha": "center"}
    axes[0, number].annotate(title, xytext=(0, 43), size=17, weight="bold", **above)
    axes[0, number].annotate(subtitle, xytext=(0, 9), size=12, **above)
    if number:
        axes[1, number].annotate("→", (-0.14, 0.5), xycoords="axes fraction", size=26, ha="center", va="center")
    for row, panel in enumerate(axes[:, number]):
        panel.imshow(samples[row].x.pixels, interpolation="bicubic")
        panel.set_axis_off()
        panel.text(2, 92, names[row], size=11, bbox={"facecolor": "white", "linewidth": 0, "pad": 2})
        if boxes:
            left, top, right, bottom = boxes[row]
            for edge, width in ("white", 5), (colour, 3):
                size = right - left, bottom - top
                panel.add_patch(Rectangle((left, top), *size, fill=False, ec=edge, lw=width, clip_on=False))
figure.savefig(sys.argv[1], dpi=130)
Image.open(sys.argv[1]).quantize(256, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)
