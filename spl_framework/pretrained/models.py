"""A pretrained model by name, pinned to one revision. Only data is read from it: never code, and never a pickle."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from spl_framework.core.errors import InputError

_LIBRARIES = ("torch", "transformers", "huggingface_hub")
# Settings, weights and vocabularies.
_SUFFIXES = (".json", ".safetensors", ".txt", ".model")
_DIGEST = "sha256:"
_COMMIT = re.compile("[0-9a-f]{40}")
_REVISION = re.compile(f"{_COMMIT.pattern}|{_DIGEST}[0-9a-f]{{64}}")


@dataclass(frozen=True)
class Pretrained:
    """One revision of a model. Keep both fields in a task's state, and make it again from them.

    Attributes
    ----------
    name
        A name on the Hugging Face Hub, or a folder's absolute path.
    revision
        The hub's commit, or ``sha256:`` and a digest of the folder's files.
    """

    name: str
    revision: str

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.revision, str) and _REVISION.fullmatch(self.revision)):
            raise InputError("the record of the pretrained model is damaged; train again")

    @classmethod
    def find(cls, name: str) -> "Pretrained":
        """Pin a folder, a hub name or ``NAME@REVISION`` as it is now. No weights are downloaded yet."""
        folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
        if name and os.path.isdir(folder):  # noqa: PTH112
            return cls(str(folder.resolve()), _digest(folder))
        name, _, revision = name.partition("@")
        if not _COMMIT.fullmatch(revision):
            # The hub's client keeps each file in a folder that is named after the commit.
            revision = _download(name, revision or None, "config.json").parent.name
        return cls(name, revision)

    def network(self, **settings: Any) -> Any:
        """The model without its head, frozen, in 32 bits, and on a GPU if there is one: see its ``device``.

        Parameters
        ----------
        settings
            For ``AutoModel.from_pretrained``. With a lower ``num_hidden_layers``, the upper layers are left out.
        """
        _require(self.name)
        import torch

        network, found = self.load(
            "AutoModel", use_safetensors=True, dtype=torch.float32, output_loading_info=True, **settings
        )
        # The library fills what it lacks with random numbers. A pooler is often absent, and gives no features.
        if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
            raise InputError(f"the weights lack {missing[0]}; give a model whose config.json fits them", self.name)
        device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        return network.to(device).eval().requires_grad_(False)

    def load(self, kind: str, **settings: Any) -> Any:
        """A part of the model, by the name of its class in ``transformers``, such as "AutoTokenizer"."""
        _require(self.name)
        import transformers

        folder = self.folder()
        try:
            with _quietly(transformers.logging):
                loader = getattr(transformers, kind)
                return loader.from_pretrained(folder, trust_remote_code=False, local_files_only=True, **settings)
        except Exception as error:  # Each file's parser has errors of its own.
            cause = "it needs code of its own" if "trust_remote_code" in str(error) else _first_line(error)
            raise InputError(
                f"cannot be loaded ({cause}); give a model that transformers knows, with safetensors weights", self.name
            ) from None

    def folder(self) -> Path:
        """Where this revision's files are. They are downloaded if need be."""
        if not self.revision.startswith(_DIGEST):
            return _download(self.name, self.revision)
        if not os.path.isdir(self.name):  # noqa: PTH112
            raise InputError("the pretrained model's folder is gone; put it back, or link to it from here", self.name)
        if _digest(Path(self.name)) != self.revision:
            raise InputError("the pretrained model has changed since training; put it back, or train again", self.name)
        return Path(self.name)


def _require(name: str) -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError(
            f"the pretrained model {name} needs PyTorch and transformers; "
            'run pip install ".[pretrained]" in the project\'s folder'
        )


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    try:
        files = sorted(file for file in folder.iterdir() if file.suffix in _SUFFIXES and not file.name.startswith("."))
        if folder / "config.json" not in files or not any(file.suffix == ".safetensors" for file in files):
            raise InputError("needs config.json and .safetensors weights; write them with save_pretrained", folder)
        for file in files:
            with file.open("rb") as stream:
                digest.update(os.fsencode(file.name) + b"\0" + hashlib.file_digest(stream, "sha256").digest())
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the model's files", error.filename) from None
    return _DIGEST + digest.hexdigest()


def _download(name: str, revision: str | None, file: str | None = None) -> Path:
    """One file, or else the folder of all that is data. The hub's client keeps them, and uses them when offline."""
    _require(name)
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        if file:
            return Path(hub.hf_hub_download(name, file, revision=revision))
        wanted = [f"*{suffix}" for suffix in _SUFFIXES]
        fetch = partial(hub.snapshot_download, name, revision=revision, allow_patterns=wanted, ignore_patterns="*/*")
        with suppress(FileNotFoundError):
            if any((folder := Path(fetch(local_files_only=True))).glob("*.safetensors")):
                return folder
        return Path(fetch())
    except errors.HFValidationError:
        problem = "no such folder, and no name of a model; give a folder, or a hub name such as OWNER/MODEL"
    except errors.RevisionNotFoundError:
        problem = f"the model hub has no revision {revision} of it; give a branch, a tag or a commit"
    except Exception as error:  # The network's errors depend on the client's version.
        answers = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(getattr(answer, "status_code", None) in (401, 403, 404) for answer in answers):
            problem = (
                "no such folder, and the model hub gives no such model with a config.json; "
                "check the name, or set HF_TOKEN if it is private or gated"
            )
        else:
            problem = (
                f"not downloaded yet, and the model hub cannot be reached ({_first_line(error.__cause__ or error)}); "
                "connect, or give a folder that holds the model"
            )
    raise InputError(problem, name)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Without the library's list of unused weights, which would name every layer that is left out."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
