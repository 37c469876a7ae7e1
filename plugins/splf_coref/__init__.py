"""Noun phrase coreference, from marked mentions or raw text."""

from typing import Any

from spl_framework import hookimpl
from splf_coref.antecedents import AntecedentTask
from splf_coref.calls import find_chains, resolve
from splf_coref.chains import Chain, TextMention
from splf_coref.corpus_task import CorpusTask
from splf_coref.forests import ForestTask
from splf_coref.options import Options

__all__ = ["Chain", "CorefTask", "TextMention", "find_chains", "resolve"]


class CorefTask:
    """Coreference: find a text's mentions and group them into entities, through latent links.

    Calling it gives the task of the chosen model, because only one of the two has rivals.
    """

    Options = Options
    presets = CorpusTask.presets

    def __new__(cls, options: Any = None) -> Any:
        options = options or Options()
        return (ForestTask if options.model == "forest" else AntecedentTask)(options)


@hookimpl
def splf_task() -> type[CorefTask]:
    return CorefTask
