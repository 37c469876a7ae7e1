"""The four experiments of Kumar, Packer and Koller (NIPS 2010), with their published figures.

Each module is an `Experiment`. It reaches its task by name, as a user would.
"""
