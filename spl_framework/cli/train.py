import time
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from spl_framework.cli import flags
from spl_framework.cli.terminal import command_line, show, show_json, show_metrics, show_table, tell
from spl_framework.core.errors import InputError

_IDLE_SHARE = 0.99
_CLASSES_SHOWN = 20
_BRIEF = str | int | float
_ADVICE = {
    "iteration limit": " Raise the solver's max_iterations or, if it was not reached, scale the features or lower C."
}


def train(
    task: flags.Task,
    solver: Annotated[
        str | None,
        Option(metavar="NAME", help="A solver, with any options: spl:mu=2. Default: the task's, or spl-plus."),
    ] = None,
    qp: flags.QP = "dual",
    data: flags.Data = None,
    test: flags.Test = None,
    preset: flags.Preset = None,
    C: Annotated[float | None, Option("-C", help="The weight of the mean slack. Default: the task's.")] = None,
    epsilon: flags.Epsilon = 0.001,
    seed: flags.Seed = 0,
    restarts: Annotated[int, Option(help="Train from this many seeds, and keep the lowest objective.")] = 1,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    options: flags.TaskOptions = None,
    out: Annotated[Path | None, Option(metavar="MODEL", help="Save the model here.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained page on the run.")] = None,
    suspects: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="List the samples that spl-robust left out, the most doubtful first."),
    ] = None,
    checkpoint: Annotated[Path | None, Option(metavar="FILE", help="Save the run here as it goes.")] = None,
    resume: Annotated[bool, Option("--resume", help="Carry on from the checkpoint, if it exists.")] = False,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="Stop with the best model so far.")] = None,
    listener: Annotated[
        list[str] | None, Option(metavar="NAME", help="A plugin that hears of the run, with any options. Repeatable.")
    ] = None,
    json: flags.Json = False,
) -> None:
    """Train a model. With no --data, train and test on the task's generated demo."""
    from spl_framework import Interrupted, Results, train
    from spl_framework.cli.progress import ProgressBar
    from spl_framework.core.options import parse_pairs
    from spl_framework.execution.dataset import Dataset
    from spl_framework.files.inputs import check_outputs
    from spl_framework.files.writing import check_writable, write_output
    from spl_framework.model.suspects import suspects_csv
    from spl_framework.registry.catalogue import make_plugin, resolve
    from spl_framework.tasks.outputs import metrics_of
    from spl_framework.tasks.reading import checked_samples, demo_samples, input_paths, read_anywhere, read_samples
    from spl_framework.tasks.repeats import warn_of_repeats
    from spl_framework.training.listeners import RunKeeper
    from spl_framework.training.plan import Plan, choose_solver, fit_task

    unfitted = make_plugin("task", task, parse_pairs(options or ()), preset)
    taken = [*input_paths(data or (), test or ()), *([Path(task)] if task.endswith(".py") else [])]
    for path in filter(None, (checkpoint, out, report, suspects)):
        check_writable(path, taken)
        taken.append(path)
    solver = choose_solver(unfitted, solver)
    plan = Plan(solver, qp, C, epsilon, seed, restarts, time_limit, checkpoint, resume).checked()
    if suspects and getattr(plan.solver, "minimises", None) != "trimmed":
        raise InputError(f"solver {solver} ends on all samples, so it has no suspects; add --solver spl-robust")
    listeners, ended = [resolve("listener", name) for name in listener or ()], RunKeeper()

    start = time.monotonic()
    samples = read_anywhere(unfitted, data, "train", seed, bool(scheduler)) if data else demo_samples(unfitted, seed, 0)
    if not data:
        tell("Training on generated demo data. For your own, add --data PATH, and --test PATH to score it.")
    fitted = fit_task(unfitted, samples)
    held_out = read_samples(fitted, test, "evaluate", seed) if test else [] if data else demo_samples(fitted, seed, 1)
    warn_of_repeats(fitted, samples if data else [], held_out if test else [])
    with Dataset(fitted, samples, jobs, scheduler) as dataset:
        check_outputs()  # Fitting and features may have read more files.
        loading = time.monotonic() - start
        if checkpoint and resume:
            tell(f"Resuming from {checkpoint}." if checkpoint.exists() else f"No {checkpoint} yet; starting afresh.")
        try:
            with closing(ProgressBar()) as bar:
                model = train(fitted, dataset, **vars(plan), listeners=[bar, ended, *listeners])
        except Interrupted as stop:
            resumable = checkpoint and checkpoint.exists()
            _keep(stop.model, out or (None if resumable else _free_name()))
            if resumable:
                tell(f"To carry on from {checkpoint}, run the same command with --resume.")
            raise
        try:
            predictions = dataset.predict(model.w, model.probabilistic)
            metrics = {"train": metrics_of(fitted, Results(model.w, samples, predictions, model.summary))}
            tested = None
            if held_out:
                listed = checked_samples(held_out, labelled=True)
                tested = Results(model.w, listed, model.predict(listed, jobs=jobs), model.summary)
                metrics["test"] = metrics_of(fitted, tested)
            if out:
                model.save(out)
        except BaseException as error:
            # The training is not lost, and bad input still replaces no file.
            _keep(model, _free_name() if out and out.exists() and isinstance(error, InputError) else out)
            raise
    seconds = {"load": round(loading, 3), "train": round(ended.run.seconds, 3)}
    facts = _facts(model, metrics, seconds, epsilon * ended.run.baseline)
    if suspects:
        write_output(suspects, suspects_csv(model.suspects))
    if report:
        from spl_framework.report import write_report

        write_report(report, model, ended.run, metrics, command_line(), tested)
    if not model.converged:
        tell(f"Warning: training stopped at its {model.status}, and has not converged.{_ADVICE.get(model.status, '')}")
    elif not model.probabilistic and model.objective > _IDLE_SHARE * ended.run.baseline:
        tell("Warning: the objective is barely below that of w = 0. Check the labels and features, or raise C.")
    if json:
        show_json(facts)
    else:
        _show_summary(facts, not model.probabilistic, out, report, suspects)
        _show_task_table(model)


def _free_name() -> Path:
    return Path(time.strftime("interrupted-%Y%m%d-%H%M%S.splf"))


def _keep(model: Any, path: Path | None) -> None:
    if path:
        try:
            model.save(path)
        except InputError as error:
            tell(f"Warning: {error}")
            model.save(path := _free_name())
        tell(f"Saved the best model so far (objective {model.objective:.6g}) to {path}.")


def _facts(
    model: Any, metrics: dict[str, dict[str, float]], seconds: dict[str, float], tolerance: float
) -> dict[str, Any]:
    from spl_framework.registry.catalogue import origin_of

    return {
        "task": origin_of("task", model.task).name,
        **{key: model.settings[key] for key in ("solver", "qp", "seed", "n_train", "C")},
        "n_features": len(model.w),
        "objective": model.objective,
        "tolerance": tolerance,
        "converged": model.converged,
        "status": model.status,
        "iterations": len(model.history),
        "oracle_passes": _tidy(model.oracle_passes),
        "seconds": seconds,
        "metrics": metrics,
        "summary": model.summary,
        **({"suspects": len(model.suspects), "left_out": model.left_out} if model.trimmed else {}),
        "history": [
            {
                "stage": step.stage,
                "objective": step.objective,
                "K": step.K,
                "easy": int(step.easy.sum()),
                "passes": _tidy(step.passes),
                # Notes on each sample stay in the model file.
                **{key: value for key, value in step.notes.items() if isinstance(value, _BRIEF | None)},
            }
            for step in model.history
        ],
    }


def _tidy(passes: float) -> float:
    return round(passes) if float(passes).is_integer() else round(passes, 2)


def _left_out(facts: dict[str, Any]) -> str:
    classes = sorted(facts["left_out"].items(), key=lambda item: -item[1]["left_out"] / item[1]["samples"])
    each = [f"{name}: {count['left_out']:,} of {count['samples']:,}" for name, count in classes if count["left_out"]]
    if len(each) > _CLASSES_SHOWN:
        each[_CLASSES_SHOWN:] = ["--json has the other classes"]
    return f"{facts['suspects']:,} of {facts['n_train']:,} samples" + (f" ({'; '.join(each)})" if each else "")


def _show_summary(
    facts: dict[str, Any], uses_qp: bool, out: Path | None, report: Path | None, suspects: Path | None
) -> None:
    seconds, back_end = facts["seconds"], f" with {facts['qp']}" if uses_qp else ""
    summary = {key: value for key, value in facts["summary"].items() if isinstance(value, _BRIEF)}
    rows = [
        ("task", f"{facts['task']}: {facts['n_train']:,} samples, {facts['n_features']:,} weights"),
        ("solver", f"{facts['solver']}{back_end}, C = {facts['C']:g}, seed {facts['seed']}"),
        (
            "trimmed objective" if "suspects" in facts else "objective",
            f"{facts['objective']:.6g} ({facts['status']}, with a tolerance of {facts['tolerance']:.3g})",
        ),
        ("work", f"{facts['iterations']} iterations, {facts['oracle_passes']:g} oracle passes"),
        ("time", f"{seconds['load']:.1f} s loading, {seconds['train']:.1f} s training"),
        *((key, f"{v:.6g}" if isinstance(v, float) else v) for key, v in summary.items()),
        *([("left out", _left_out(facts))] if "suspects" in facts else []),
        *([("suspects", suspects)] if suspects else []),
        ("model", out or "not saved; add --out FILE to keep it"),
        *([("report", report)] if report else []),
    ]
    show_table(None, rows)
    show()
    show_metrics(facts["metrics"])


def _show_task_table(model: Any) -> None:
    from spl_framework.registry.blame import blamed
    from spl_framework.tasks.protocols import TabulatesSummary

    if isinstance(model.task, TabulatesSummary):
        with blamed("task", model.task, "summary_table"):
            table = model.task.summary_table(model.summary)
            show()
            show_table(table.header, table.rows)
            if table.caption:
                show(table.caption)
