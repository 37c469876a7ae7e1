"""Finding plugins by name. Only the one in use is imported, and a broken one harms no other."""

import functools
import importlib.util
import re
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, is_dataclass
from importlib.metadata import EntryPoint
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from spl_framework.core.errors import InputError, PluginError, SplfError
from spl_framework.core.options import NoOptions, build_options, describe_options, options_class, parse_pairs, suggest
from spl_framework.files.inputs import note_inputs
from spl_framework.registry import hooks
from spl_framework.registry.entries import GROUPS, OWN_DISTRIBUTION, distribution_of, entries_of, plugin_names

_ORIGIN = "_splf_origin"
_REQUIRED = {
    "task": (
        "n_features",
        "joint_feature",
        "latent_inference",
        "loss_augmented_inference",
        "loss",
        "predict",
        "initial_latent",
    ),
    "solver": ("fit",),
    "qp": ("start",),
}


@dataclass(frozen=True)
class Listing:
    name: str
    kind: str
    distribution: str
    error: str | None
    description: str


@dataclass(frozen=True)
class Origin:
    """How a plugin object was made. Only an installed one can be made again from its name."""

    name: str
    options: Mapping[str, Any]
    installed: bool
    reading: frozenset[str]
    preset_C: float | None = None


def list_plugins(name: str | None = None) -> list[Listing]:
    """Import every plugin, or those of one name, and say how that went."""
    listings = []
    for kind in GROUPS:
        for entry in entries_of(kind):
            if name in (None, entry.name):
                try:
                    error, description = None, (_load_entry(kind, entry).__doc__ or "").strip().partition("\n")[0]
                except PluginError as failure:
                    error, description = str(failure), ""
                listings.append(Listing(entry.name, kind, distribution_of(entry), error, description))
    return listings


def load_plugin(kind: str, name: str) -> Any:
    """The class, or for a pace the function, registered under a name or in a ``.py`` file."""
    if name.endswith(".py"):
        note_inputs([name])
        return _load_file(kind, Path(name).resolve())
    claims = [entry for entry in entries_of(kind) if entry.name == name]
    if not claims:
        raise InputError(f"there is no {kind} called {name!r}; {suggest(name, plugin_names(kind), 'installed')}")
    return _load_entry(kind, min(claims, key=lambda entry: distribution_of(entry) != OWN_DISTRIBUTION))


def make_task(task: str | PathLike[str] | type, /, preset: str | None = None, **options: Any) -> Any:
    """Make a task from its name, a ``.py`` file or its class. Options given here override the preset's."""
    return make_plugin("task", task, options, preset)


def make_plugin(kind: str, plugin: Any, options: Mapping[str, Any], preset: str | None = None) -> Any:
    if isinstance(plugin, type):
        made_by, (name, installed) = plugin, _name_of_class(kind, plugin)
    else:
        made_by, installed = load_plugin(kind, str(plugin)), not str(plugin).endswith(".py")
        name = str(plugin) if installed else Path(plugin).name
    preset_C = None
    if preset is not None:
        presets = getattr(made_by, "presets", {})
        if preset not in presets:
            raise InputError(f"{kind} {name} has no preset {preset!r}; {suggest(preset, presets, 'its presets')}")
        options, preset_C = {**presets[preset].options, **options}, presets[preset].C
    try:
        resolved = build_options(made_by, options, f"{kind} {name}")
        made = made_by() if options_class(made_by) is NoOptions else made_by(resolved)
        # Frozen dataclasses make good plugins, and they refuse setattr.
        vars(made)[_ORIGIN] = Origin(name, asdict(resolved), installed, _reading(made_by), preset_C)
    except SplfError:
        raise
    except Exception as error:
        raise PluginError(f"{kind} {name} could not be made: {type(error).__name__}: {error}") from error
    return made


def resolve(kind: str, plugin: Any) -> Any:
    """Make a plugin from ``name:key=value,key=value`` or from its class. One that is made already passes."""
    if isinstance(plugin, str | PathLike):
        file = re.fullmatch(r"(.*\.py)(?::(.*))?", str(plugin))
        name, pairs = file.groups("") if file else str(plugin).partition(":")[::2]
        return make_plugin(kind, name.strip(), parse_pairs(filter(None, pairs.split(","))))
    return make_plugin(kind, plugin, {}) if isinstance(plugin, type) else plugin


def check_methods(kind: str, plugin: Any) -> None:
    if missing := [name for name in _REQUIRED[kind] if name not in dir(plugin)]:
        raise PluginError(f"{kind} {origin_of(kind, plugin).name} lacks {', '.join(missing)}; add what is missing")


def origin_of(kind: str, plugin: Any) -> Origin:
    if (origin := getattr(plugin, _ORIGIN, None)) is not None:
        return origin
    options: Any = getattr(plugin, "options", None)
    name, installed = _name_of_class(kind, type(plugin))
    return Origin(name, asdict(options) if is_dataclass(type(options)) else {}, installed, _reading(plugin))


def _reading(plugin: Any) -> frozenset[str]:
    return frozenset(entry.name for entry in describe_options(plugin) if entry.reading)


def _name_of_class(kind: str, plugin: type) -> tuple[str, bool]:
    package = plugin.__module__.partition(".")[0]
    for entry in entries_of(kind):
        if entry.module.partition(".")[0] == package:
            try:
                if _load_entry(kind, entry) is plugin:
                    return entry.name, True
            except PluginError:
                continue
    return plugin.__name__, False


def _load_entry(kind: str, entry: EntryPoint) -> Any:
    others = [other for other in entries_of(kind) if other.name == entry.name and other is not entry]
    if others and distribution_of(entry) != OWN_DISTRIBUTION:
        claimants = " and ".join(sorted(map(distribution_of, [entry, *others])))
        raise PluginError(f"the {kind} name {entry.name!r} is claimed by {claimants}; uninstall or rename one")
    try:
        with redirect_stdout(sys.stderr):
            loaded = entry.load()
            return _ask_hook(kind, loaded) if isinstance(loaded, ModuleType) else loaded
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"{kind} {entry.name} from {distribution_of(entry)} failed to load: {_reason(error)}; "
            "fix, upgrade or uninstall it"
        ) from error


def _load_file(kind: str, path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"no such file; give the path of a .py file that defines the {kind}", path)
    try:
        with redirect_stdout(sys.stderr):
            return _plugin_in(kind, _run_file(path, path.read_bytes()))
    except (Exception, SystemExit) as error:
        raise PluginError(f"{path} failed to load: {_reason(error)}") from error


@functools.cache
def _plugin_in(kind: str, module: ModuleType) -> Any:
    return _ask_hook(kind, module)


@functools.cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    import hashlib

    import cloudpickle

    # The name is the same in every process, since caches record it. `compiled` knows it by its prefix.
    spec = importlib.util.spec_from_file_location(f"splf_file_{hashlib.sha256(source).hexdigest()[:16]}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Workers cannot import the file, so its classes travel whole.
    cloudpickle.register_pickle_by_value(module)
    # Not by the loader, whose bytecode cache misses an edit that keeps the file's size and second.
    exec(compile(source, path, "exec"), vars(module))
    return module


def _ask_hook(kind: str, module: ModuleType) -> Any:
    if (plugin := hooks.call(module, name := f"splf_{kind}")) is not None:
        return plugin
    if hasattr(module, name) and not hooks.is_marked(module, name):
        raise PluginError(f"its function {name} lacks the decorator @spl_framework.hookimpl")
    raise PluginError(f"it needs a function {name}, decorated with @spl_framework.hookimpl, that returns the {kind}")


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, SplfError) else f"{type(error).__name__}: {error}"
