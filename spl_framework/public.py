"""The public names, which are imported from `spl_framework` itself and kept from release to release."""

# Every name imported here is exported: `spl_framework.__all__` is made from them.
# mypy: implicit-reexport
# ruff: noqa: F401

from spl_framework.core.arrays import AnyArray, BoolArray, FloatArray, IntArray
from spl_framework.core.errors import DataWarning, InputError, PluginError, SplfError, warn
from spl_framework.core.history import Run, Step, Summary
from spl_framework.core.options import option
from spl_framework.core.samples import Format, Prediction, Preset, Reading, Results, Sample, Source
from spl_framework.core.spool import Spool
from spl_framework.experiments.comparison import Comparison
from spl_framework.experiments.grid import compare
from spl_framework.experiments.runs import Outcome
from spl_framework.linalg.jit import compiled
from spl_framework.linalg.rows import Blocks, Rows
from spl_framework.model.suspects import Suspect
from spl_framework.model.trained import Model, load_model
from spl_framework.objective.anchors import Anchors
from spl_framework.objective.contracts import (
    ConvexSolve,
    Emit,
    Iteration,
    KeepsState,
    QPBackEnd,
    QPSolution,
    SharesWeights,
    Solution,
    Solver,
)
from spl_framework.objective.problem import Problem, Violations
from spl_framework.pacing.easy_set import EasySet, Pace, Pacing, Schedule
from spl_framework.pacing.search import Fit, Round, Search
from spl_framework.registry.catalogue import make_task
from spl_framework.registry.hooks import hookimpl
from spl_framework.searches.likelihood import LikelihoodSearch
from spl_framework.searches.margin import Aids, MarginSearch
from spl_framework.searches.trimmed import TrimmedSearch
from spl_framework.tasks.array_batch import ArrayBatch
from spl_framework.tasks.batches import Batch, BatchTask, Choices, Posterior, Scan, SummingBatch, Sums
from spl_framework.tasks.class_batch import BestLatents, ClassBatch, LatentScores
from spl_framework.tasks.class_task import ClassTask
from spl_framework.tasks.listed import ListedTask
from spl_framework.tasks.protocols import (
    ChoosesC,
    ChoosesSolver,
    Draws,
    DrawsSamples,
    FindsRival,
    Fits,
    HasDemo,
    HasPresets,
    HasRepeatKey,
    HasStrata,
    ListsCandidates,
    ObservesLatents,
    ProposesMoves,
    Reads,
    Scores,
    StartsBatches,
    Summarises,
    TabulatesSummary,
    Task,
    Validates,
    Writes,
)
from spl_framework.tasks.reading import read_samples
from spl_framework.tasks.structured import StructuredBatch, StructuredScan, StructuredTask, Structures, SubtractingBatch
from spl_framework.tasks.views import (
    Box,
    Curve,
    Gallery,
    MarkedText,
    Picture,
    Span,
    TableView,
    TaggedText,
    TaggedToken,
    Tile,
    View,
)
from spl_framework.training.any_learner import Learner, Paced, self_paced
from spl_framework.training.restarts import Interrupted
from spl_framework.training.train import train
