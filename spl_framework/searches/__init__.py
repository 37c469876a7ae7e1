"""A solver's steps on a `Problem`: the convex step and imputation, or the M step and the E step."""
