"""The HTML report on a run, and the plumbing that other pages share."""
