"""The HTML report on a run, and the plumbing that other pages share."""

from spl_framework.report.run_page import write_report

__all__ = ["write_report"]
