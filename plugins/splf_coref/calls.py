"""A string in, and its chains or its resolved text out."""

from spl_framework import InputError, Model
from splf_coref.chains import Chain, NamedText
from splf_coref.corpus_task import CorpusTask
from splf_coref.formats.resolved import resolved_text
from splf_coref.formats.text import raw_record


def find_chains(model: Model, text: str) -> list[Chain]:
    """The entities of a text in order of first mention, those of one mention included."""
    return _predicted(model, text).chains()


def resolve(model: Model, text: str) -> str:
    """The text with each third-person pronoun replaced by its entity's best name."""
    return resolved_text(_predicted(model, text))


def _predicted(model: Model, text: str) -> NamedText:
    task = getattr(model, "task", None)
    if not isinstance(task, CorpusTask):
        raise InputError("this is not a coref model; give one from splf.train or splf.load_model")
    if not isinstance(text, str):
        raise InputError(f"the text is a {type(text).__name__}; give one string")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text has a lone surrogate at offset {error.start}; decode its bytes again") from None
    (prediction,) = model.predict(task.raw_samples([raw_record(text, "text", task.habits)]))
    return NamedText(*prediction.y)
