"""Whole data sets, with their images, for training a detector or correcting the boxes."""
