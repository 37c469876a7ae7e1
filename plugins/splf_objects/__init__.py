"""Classify photos and find the object in each, from image labels alone."""

from spl_framework import hookimpl
from splf_objects.photos import NONE, Detection, Photo
from splf_objects.task import ObjectsTask

__all__ = ["NONE", "Detection", "ObjectsTask", "Photo"]


@hookimpl
def splf_task() -> type[ObjectsTask]:
    return ObjectsTask
