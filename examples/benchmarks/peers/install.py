"""Install the peers from conda-forge and PyPI into a folder of their own. Needs micromamba and g++."""

import shutil
import subprocess
from pathlib import Path

DRIVERS = Path(__file__).parent

# pystruct's set-up script needs a setuptools that still has 2to3.
_CONDA = {
    "pystruct": ["python=3.6", "numpy=1.19.5", "scipy=1.5.3", "setuptools<58", "pip"],
    "dlib": ["python=3.12", "dlib=20.0.1=cpu*", "dlib-cpp=20.0.1", "numpy"],
    "liblinear": ["python=3.12", "scikit-learn>=1.6"],
}
_PIP = {"pystruct": ["pystruct==0.3.2", "scikit-learn==0.20.4", "cvxopt==1.2.7"]}


def python_driver(peers: Path, name: str) -> list[object]:
    """The command that runs a peer's driver, once its environment is installed."""
    return [_environment(peers, name) / "bin/python", "-B", DRIVERS / f"run_{name}.py"]


def dlib_driver(peers: Path) -> list[object]:
    """The command that runs dlib's C++ driver, compiled for this machine."""
    dlib, source, program = _environment(peers, "dlib"), DRIVERS / "run_dlib.cpp", peers / "run_dlib"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        flags = "-std=c++17", "-O3", "-march=native", "-ffast-math", "-DNDEBUG", f"-I{dlib}/include"
        _run("g++", *flags, source, "-o", program, f"-L{dlib}/lib", f"-Wl,-rpath,{dlib}/lib", "-ldlib", "-lcblas")
    return [program]


def _environment(peers: Path, name: str) -> Path:
    folder = peers.resolve() / name
    if not (folder / "installed").exists():
        _run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", *_CONDA[name])
        if name in _PIP:
            _run(folder / "bin/python", "-m", "pip", "install", "--no-deps", *_PIP[name])
        (folder / "installed").touch()
    return folder


def _run(*command: object) -> None:
    if not shutil.which(str(command[0])):
        raise SystemExit(f"the peers need {command[0]}; install it and run this again")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
