"""Running the paper's experiments, and writing our figures beside the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from spl_framework.core.errors import InputError
from spl_framework.core.options import suggest
from spl_framework.experiments import presentation
from spl_framework.experiments.equal_passes import counting_on, restart_cheaper
from spl_framework.experiments.paper import coref, digits, motif, objects
from spl_framework.experiments.paper.control import CONTROL, RANDOM_STARTS, with_control
from spl_framework.experiments.paper.shared import Cases, Experiment, Setting
from spl_framework.experiments.presentation import Section, Table
from spl_framework.experiments.runs import Job, Outcome
from spl_framework.experiments.scheduling import OnRun, run_all
from spl_framework.experiments.store import Store
from spl_framework.files import csv_text
from spl_framework.files.writing import write_output

# In the paper's order, which also starts the longest runs first.
EXPERIMENTS: Mapping[str, Experiment] = {"coref": coref, "motif": motif, "digits": digits, "objects": objects}
_TITLE = "The paper's experiments, repeated"
_PAPER = "Kumar, Packer and Koller, Self-Paced Learning for Latent Variable Models, NIPS 2010."
_IMAGE = "images/reproduce-{}.png"
_ALIASES = {"mammals": "objects"}
_SCALES = {
    "quick": "This is the quick subset.",
    "default": "This is the default set of runs.",
    "full": "This is every fold and value.",
}

Planned = Mapping[str, Mapping[str, Sequence[Job]]]


@dataclass(frozen=True)
class Reproduction:
    scale: str
    results: Mapping[str, Cases]
    sections: Sequence[Section]
    reused: int
    controls: Mapping[str, Cases] = field(default_factory=dict)

    def labelled_runs(self) -> Iterator[tuple[dict[str, str], Outcome]]:
        yield from _labelled(self.results)
        yield from _labelled(self.controls)

    @property
    def runs(self) -> list[Outcome]:
        return [run for _, run in self.labelled_runs()]

    def facts(self) -> dict[str, Any]:
        return {
            "scale": self.scale,
            "reused": self.reused,
            "failed": sum(run.error is not None for run in self.runs),
            "tables": [{"section": each.title, **asdict(table)} for each in self.sections for table in each.tables],
            "runs": [labels | asdict(run) for labels, run in _labelled(self.results)],
            "controls": [labels | asdict(run) for labels, run in _labelled(self.controls)],
        }

    def save(self, folder: Path, command: str | None) -> None:
        lead = f"{_PAPER} {_SCALES[self.scale]}"
        warnings = presentation.run_warnings(self.runs)
        texts = {
            "runs.csv": csv_text(presentation.run_records(self.labelled_runs())),
            "results.json": presentation.json_text(self.facts()),
            "results.md": "\n\n".join([*(f"> {line}" for line in warnings), *_markdown(self.sections)]) + "\n",
            "index.html": presentation.page(_TITLE, lead, self.sections, warnings, command),
        }
        write_output(folder, [(name, text.encode(errors="replace")) for name, text in texts.items()])
        write_output(
            folder, [(_IMAGE.format(chart.name), chart.png) for each in self.sections for chart in each.charts]
        )


def _labelled(results: Mapping[str, Cases]) -> Iterator[tuple[dict[str, str], Outcome]]:
    for task, cases in results.items():
        for case, runs in cases.items():
            yield from (({"task": task, "case": case}, run) for run in runs)


def choose_experiments(task: str | None) -> list[str]:
    if task is None:
        return list(EXPERIMENTS)
    if (name := _ALIASES.get(task.lower(), task.lower())) not in EXPERIMENTS:
        raise InputError(f"the paper has no experiment {task!r}; {suggest(task, EXPERIMENTS, 'its tasks')}")
    return [name]


def run_experiments(
    planned: Planned, setting: Setting, jobs: int, scheduler: Any, store: Store, on_run: OnRun | None
) -> Reproduction:
    work = [job for cases in planned.values() for own in cases.values() for job in own]
    outcomes, reused = run_all(work, jobs, scheduler, store, on_run)
    outcome_of = dict(zip(work, outcomes, strict=True))
    results = {
        task: {case: [outcome_of[job] for job in own] for case, own in cases.items()} for task, cases in planned.items()
    }
    controlled = {task: cases for task, cases in planned.items() if task in RANDOM_STARTS}
    published = {
        job: outcome_of[job]
        for cases in controlled.values()
        for own in cases.values()
        for job in own
        if job.solver in ("cccp", "spl")
    }
    restarted, made = restart_cheaper(published, jobs, scheduler, store, counting_on(on_run, len(work)), only="cccp")
    ended = {job: replace(run, solver=CONTROL) for job, run in (published | restarted).items() if job.solver == "cccp"}
    controls = {
        task: {
            case: [ended[job] for job in own if job in ended and outcome_of[job].error is None]
            for case, own in cases.items()
        }
        for task, cases in controlled.items()
    }
    verdicts = [[task, *EXPERIMENTS[task].verdict(setting)] for task in results]
    opening = Section(
        "What can be compared",
        [
            "cccp and spl are the published algorithms, and spl-plus is this project's default. All three start from "
            "the same latent values. Objectives that differ by less than the tolerance, 0.1% of the objective at "
            "w = 0, are tied.",
            f"SPL makes more oracle passes than CCCP. So the control, {CONTROL}, starts CCCP again from new random "
            "latent values until it has used the passes of spl on the same seed and fold, and keeps its lowest "
            "objective. Coreference and digits have no such control: their first latent values are fixed, so a "
            "restart would begin at the same place.",
        ],
        [Table("", ["task", "can be compared with the paper", "cannot"], verdicts)],
    )
    sections = [
        with_control(EXPERIMENTS[task].section(cases, setting), cases, controls.get(task, {}))
        for task, cases in results.items()
        if any(run.error is None for runs in cases.values() for run in runs)
    ]
    return Reproduction(setting.scale, results, [opening, *sections], reused + len(restarted) - made, controls)


def _markdown(sections: Sequence[Section]) -> Iterator[str]:
    for section in sections:
        yield f"### {section.title}"
        yield from section.paragraphs
        for table in section.tables:
            if table.title:
                yield f"**{table.title}**"
            rows = table.header, ["---"] * len(table.header), *table.rows
            yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
        yield from (f"![{chart.caption}]({_IMAGE.format(chart.name)})" for chart in section.charts)
