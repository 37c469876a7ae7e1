from spl_framework.cli import flags
from spl_framework.cli.terminal import show_json, show_metrics
from spl_framework.core.errors import InputError


def evaluate(
    model_file: flags.ModelFile,
    data: flags.Data = None,
    options: flags.TaskOptions = None,
    task: flags.TaskFile = None,
    jobs: flags.Jobs = 1,
    json: flags.Json = False,
) -> None:
    """Score a model on labelled data."""
    from spl_framework.core.options import parse_pairs
    from spl_framework.model.trained import open_model
    from spl_framework.tasks.reading import read_samples
    from spl_framework.tasks.repeats import warn_of_repeats

    if not data:
        raise InputError("there is nothing to score the model on; add --data PATH")
    model = open_model(model_file, task, parse_pairs(options or ()))
    # The training seed, so that generated controls are those that `train --test` scored.
    samples = read_samples(model.task, data, "evaluate", model.settings.get("seed", 0))
    warn_of_repeats(model.task, samples)
    metrics = model.evaluate(samples, jobs=jobs)
    if json:
        show_json({"n_samples": len(samples), "metrics": metrics})
    else:
        show_metrics({f"{len(samples):,} samples": metrics})
