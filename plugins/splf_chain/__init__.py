"""The `chain` task: tag sequences, and learn from tags that are partly missing."""

from spl_framework import hookimpl
from splf_chain.features import word_features
from splf_chain.sentences import Sentence
from splf_chain.task import ChainTask

__all__ = ["ChainTask", "Sentence", "word_features"]


@hookimpl
def splf_task() -> type[ChainTask]:
    return ChainTask
