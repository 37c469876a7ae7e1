"""Where inference runs: here, in threads, in processes or on a cluster."""
