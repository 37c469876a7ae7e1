"""Errors, array types, options, samples and limits: what every other folder uses."""
