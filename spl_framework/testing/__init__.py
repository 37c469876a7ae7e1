"""The laws that plugins must obey, tested with Hypothesis. ``splf check`` runs the same ones."""

from spl_framework.testing.subjects import check, law_cases
from spl_framework.testing.tasks.task_bench import HasSampleStrategy
from spl_framework.testing.verdicts import Failure, Report, Verdict

__all__ = ["Failure", "HasSampleStrategy", "Report", "Verdict", "check", "law_cases"]
