"""The public names, which are imported from `spl_framework` itself and kept from release to release."""

from spl_framework.array_batch import ArrayBatch
from spl_framework.arrays import AnyArray, BoolArray, FloatArray, IntArray
from spl_framework.batches import Batch, BatchTask, Blocks, Choices, Posterior, Scan, SummingBatch, Sums
from spl_framework.class_batch import BestLatents, ClassBatch, LatentScores
from spl_framework.class_task import ClassTask
from spl_framework.errors import DataWarning, InputError, PluginError, SplfError, warn
from spl_framework.history import Run, Step, Summary
from spl_framework.hooks import hookimpl
from spl_framework.jit import compiled
from spl_framework.listed import ListedTask
from spl_framework.options import option
from spl_framework.samples import Format, Prediction, Preset, Reading, Results, Sample, Source
from spl_framework.tasks import (
    ChoosesC,
    Draws,
    FindsRival,
    Fits,
    HasDemo,
    HasPresets,
    HasStrata,
    ListsCandidates,
    ProposesMoves,
    Reads,
    Scores,
    Summarises,
    Task,
    Validates,
    Writes,
)
from spl_framework.views import Box, Curve, Gallery, MarkedText, Picture, Span, Tile, View

__all__ = [
    "AnyArray",
    "ArrayBatch",
    "Batch",
    "BatchTask",
    "BestLatents",
    "Blocks",
    "BoolArray",
    "Box",
    "Choices",
    "ChoosesC",
    "ClassBatch",
    "ClassTask",
    "Curve",
    "DataWarning",
    "Draws",
    "FindsRival",
    "Fits",
    "FloatArray",
    "Format",
    "Gallery",
    "HasDemo",
    "HasPresets",
    "HasStrata",
    "InputError",
    "IntArray",
    "LatentScores",
    "ListedTask",
    "ListsCandidates",
    "MarkedText",
    "Picture",
    "PluginError",
    "Posterior",
    "Prediction",
    "Preset",
    "ProposesMoves",
    "Reading",
    "Reads",
    "Results",
    "Run",
    "Sample",
    "Scan",
    "Scores",
    "Source",
    "Span",
    "SplfError",
    "Step",
    "Summarises",
    "Summary",
    "SummingBatch",
    "Sums",
    "Task",
    "Tile",
    "Validates",
    "View",
    "Writes",
    "compiled",
    "hookimpl",
    "option",
    "warn",
]
