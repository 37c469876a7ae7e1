"""Running ``splf`` as a user would."""

import json
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from spl_framework.cli import app

TOYS = str(Path(__file__).with_name("toys.py"))


def splf(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def splf_json(*arguments):
    return json.loads(splf(*arguments, "--json").stdout)


def start(*arguments, **settings):
    command = [sys.executable, "-m", "spl_framework", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)
