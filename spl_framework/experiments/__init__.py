"""Many runs at once: comparing solvers, and repeating the paper's experiments."""
