"""How good the boxes are: CorLoc, and COCO's average precision at an overlap of 0.5."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from spl_framework import FloatArray
from splf_objects.findings import Finding
from splf_objects.labels import label_key
from splf_objects.photos import Corners, TrueObject, overlaps, shared_areas

_LEAST_OVERLAP = 0.5
_MOST_DETECTIONS = 100
_RECALLS = np.linspace(0, 1, 101)


def corloc(findings: Sequence[Finding]) -> float | None:
    """Of the photos that have true boxes, the percentage whose best detection hits one."""
    found = []
    for finding in findings:
        true = [box for sample in finding.samples for box in sample.x.true_boxes]
        difficult = [box for sample in finding.samples for box in sample.x.difficult_boxes]
        if any(_hits(best.box, true) for best in finding.detections[:1]):
            found.append(True)
        elif true and not any(_hits(best.box, difficult) for best in finding.detections[:1]):
            found.append(False)
    return 100 * float(np.mean(found)) if found else None


def ap50(findings: Sequence[Finding], classes: Sequence[str], is_background: Callable[[str], bool]) -> float | None:
    """The mean over the classes that have a true box. A photo counts only if each of its classes has a box."""
    n_true: dict[str, int] = defaultdict(int)
    outcomes: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for finding in findings:
        if not all(is_background(s.y) or s.x.true_boxes or s.x.difficult_boxes for s in finding.samples):
            continue
        objects = _objects(finding, classes)
        for label in {each.label for each in objects} | {each.label for each in finding.detections}:
            true = [each.box for each in objects if each.label == label and not each.difficult]
            crowds = [each.box for each in objects if each.label == label and each.difficult]
            n_true[label] += len(true)
            for detection in [each for each in finding.detections if each.label == label][:_MOST_DETECTIONS]:
                if _claims(detection.box, true):
                    outcomes[label].append((detection.score, True))
                elif not _lies_in(detection.box, crowds):
                    outcomes[label].append((detection.score, False))
    precisions = [_average_precision(outcomes[label], count) for label, count in sorted(n_true.items()) if count]
    return 100 * float(np.mean(precisions)) if precisions else None


def _objects(finding: Finding, classes: Sequence[str]) -> list[TrueObject]:
    """Those of the photo's classes, and any other marked object that the model could find."""
    spelt = {label_key(name): name for name in classes}
    return [
        *(TrueObject(sample.y, box, False) for sample in finding.samples for box in sample.x.true_boxes),
        *(TrueObject(sample.y, box, True) for sample in finding.samples for box in sample.x.difficult_boxes),
        *(
            TrueObject(spelt[label_key(other.label)], other.box, other.difficult)
            for other in finding.photo.other_objects
            if label_key(other.label) in spelt
        ),
    ]


def _hits(box: Sequence[int], others: Sequence[Corners]) -> bool:
    return bool(others) and bool(overlaps(np.array(others), np.array(box)).max() >= _LEAST_OVERLAP)


def _claims(box: Sequence[int], unclaimed: list[Corners]) -> bool:
    """Take away the true box that this one overlaps most. Of equals it is the last, as in pycocotools."""
    if not _hits(box, unclaimed):
        return False
    del unclaimed[-1 - int(overlaps(np.array(unclaimed), np.array(box))[::-1].argmax())]
    return True


def _lies_in(box: Sequence[int], crowds: Sequence[Corners]) -> bool:
    """COCO measures the overlap with a crowd as a share of the detection alone."""
    area = (box[2] - box[0]) * (box[3] - box[1])
    return bool(crowds) and bool(shared_areas(np.array(crowds), np.array(box)).max() >= _LEAST_OVERLAP * area)


def _average_precision(outcomes: list[tuple[float, bool]], n_true: int) -> float:
    """The best precision at or beyond each of 101 recalls, and 0 at those never reached."""
    hits = np.cumsum([hit for _, hit in sorted(outcomes, key=lambda outcome: -outcome[0])])
    precision: FloatArray = np.append(hits / np.arange(1, len(hits) + 1), 0)
    best_beyond = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_beyond[np.searchsorted(hits / n_true, _RECALLS)].mean())
