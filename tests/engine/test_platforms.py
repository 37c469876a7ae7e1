"""What differs between systems: encodings, processes and file modes."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import typer
from command import TOYS, splf, start

from spl_framework.cli import app, main
from spl_framework.cli.terminal import show_table


def commands(group, path=()):
    yield path
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*path, name))


def printed(monkeypatch, encoding, *arguments):
    """Standard output as PYTHONIOENCODING makes it: it refuses what it cannot encode."""
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding, write_through=True))
    monkeypatch.setattr(sys, "argv", ["splf", *arguments])
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code
    return written.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp437", "ascii"])
@pytest.mark.parametrize("command", list(commands(typer.main.get_command(app))), ids=" ".join)
def test_every_help_page_can_be_printed(monkeypatch, encoding, command):
    page = printed(monkeypatch, encoding, *command, "--help")
    assert "Usage: splf" in page and page.isascii() and "\\u" not in page and "\\x" not in page


def test_signs_in_results_are_spelt_out():
    arguments = "compare", "--task", TOYS, "--solver", "cccp", "--seeds", 2, "--folds", 2
    process = start(*arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "Mean +/- sd" in out and "?" not in out


def test_a_table_stays_aligned_and_keeps_names_apart(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp437"))
    show_table(None, [["猫", 1], ["犬", 2], ["é 3×4", 3]])
    assert written.getvalue().decode("cp437").splitlines() == ["\\u732b  1", "\\u72ac  2", "é 3x4   3"]


CALLER = """
import os, sys
from spl_framework.execution.workers import ProcessWorker
worker = ProcessWorker()
print(worker.submit("", lambda state: os.getpid())(), flush=True)
worker.submit("", lambda state: __import__("time").sleep(60))
sys.stdin.read()
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("reaped", [True, False])
def test_a_busy_worker_ends_with_its_caller_though_getppid_never_changes(tmp_path, reaped):
    (tmp_path / "sitecustomize.py").write_text("import os\nos.getppid = lambda parent=os.getppid(): parent\n")
    settings = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", CALLER], **settings) as caller:
        worker = psutil.Process(int(caller.stdout.readline()))
        caller.kill()
        if reaped:
            caller.wait()
        for _ in range(300):
            if has_ended(worker):
                return
            time.sleep(0.1)
        worker.kill()
        pytest.fail("the worker outlived its caller")


def test_every_written_file_gets_the_mode_that_the_umask_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o002)
    try:
        splf("train", "--task", TOYS, "--out", "model.splf", "--report", "run.html", "--checkpoint", "saved")
        splf("compare", "--task", TOYS, "--solver", "cccp", "--seeds", 1, "--folds", 2, "--out", "runs")
        splf("new", "my-task")
    finally:
        os.umask(before)
    modes = {path: path.stat().st_mode & 0o777 for path in Path().rglob("*")}
    assert len(modes) > 8 and modes == {path: 0o775 if path.is_dir() else 0o664 for path in modes}
