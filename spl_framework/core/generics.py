"""The types of a task's input, output and latent value. One that is left out is Any."""

from typing import Any

from typing_extensions import TypeVar

X = TypeVar("X", default=Any)
Y = TypeVar("Y", default=Any)
H = TypeVar("H", default=Any)
X_co = TypeVar("X_co", default=Any, covariant=True)
Y_co = TypeVar("Y_co", default=Any, covariant=True)
H_co = TypeVar("H_co", default=Any, covariant=True)
X_contra = TypeVar("X_contra", default=Any, contravariant=True)
Y_contra = TypeVar("Y_contra", default=Any, contravariant=True)
H_contra = TypeVar("H_contra", default=Any, contravariant=True)
