import csv
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from command import TOYS, splf_json
from command import splf as command_line
from toys import FastBags, bags

import spl_framework as splf

EXAMPLE = Path(__file__).parents[2] / "examples" / "csv_log.py"


@dataclass
class Hearing:
    heard: list = field(default_factory=list)

    @splf.hookimpl
    def splf_training_started(self, settings):
        self.heard.append(settings["solver"])

    @splf.hookimpl
    def splf_iteration_ended(self, number):
        self.heard.append(number)

    @splf.hookimpl
    def splf_training_ended(self, model, run):
        self.heard.append((model.objective, run.baseline))


def test_a_listener_hears_its_own_run_and_no_other():
    listener = Hearing()
    model = splf.train(
        FastBags, bags(), "cccp", C=7, listeners=[listener], on_step=lambda _: splf.train(FastBags, bags(n=3), "em")
    )
    assert listener.heard == ["cccp", *range(1, len(model.history) + 1), (model.objective, pytest.approx(7))]


def test_the_example_logs_a_run(tmp_path):
    facts = splf_json("train", "--task", TOYS, "--solver", "spl", "--listener", f"{EXAMPLE}:path={tmp_path / 'log'}")
    rows = list(csv.DictReader((tmp_path / "log").read_text().splitlines()))
    assert [(float(row["objective"]), int(row["easy"])) for row in rows] == [
        (step["objective"], step["easy"]) for step in facts["history"]
    ]


def test_a_listener_that_fails_in_mid_run_costs_no_model():
    class Failing:
        @splf.hookimpl
        def splf_iteration_ended(self):
            raise OSError("the disk is full")

    with pytest.warns(splf.DataWarning, match=r"Failing failed in .*disk is full.*test_listeners.py") as caught:
        assert splf.train(FastBags, bags(), "cccp", listeners=[Failing]).converged
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"splf_iteration_end": splf.hookimpl(lambda self: None)}, "did you mean splf_iteration_ended"),
        ({"splf_iteration_ended": lambda self: None}, "lacks the decorator"),
        ({"splf_iteration_ended": splf.hookimpl(lambda self, stepp: None)}, "stepp"),
        ({}, "hears no event"),
    ],
)
def test_a_listener_that_could_never_hear_is_refused(methods, message):
    with pytest.raises(splf.PluginError, match=message):
        splf.train(FastBags, bags(), "cccp", listeners=[type("Deaf", (), methods)])


def test_a_listener_hears_the_end_when_ctrl_c_comes_during_the_summary():
    heard = []

    class SlowSummary(FastBags):
        def summarise(self, run):
            raise KeyboardInterrupt

    class Closing:
        @splf.hookimpl
        def splf_training_ended(self, model, run):
            heard.append((model, run))

    with pytest.raises(splf.Interrupted) as stop:
        splf.train(SlowSummary, bags(), "cccp", listeners=[Closing])
    assert heard == [(stop.value.model, None)]


def test_progress_is_shown_within_the_first_convex_step(monkeypatch):
    monkeypatch.setattr("spl_framework.cli.progress._SECONDS_BETWEEN_LOG_LINES", 0)
    lines = command_line("train", "--task", TOYS, "--solver", "cccp").stderr.partition("iteration 1 ")[0]
    assert "pass 1\n" in lines and "pass 3\n" in lines
