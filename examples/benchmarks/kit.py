"""The plugin author's kit: python examples/benchmarks/kit.py [built-in] [wrong] [install]

It needs no data. With no part named, it runs them all.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from measure import measure, print_table, splf

CHECKOUT = Path(__file__).parents[2]
SEEDS = range(3)


def built_in() -> None:
    def rows() -> Iterator[list[object]]:
        for plugin in splf("plugins").json["plugins"]:
            if plugin["distribution"] == "spl-framework":
                run = splf("check", plugin["name"])
                passed = [v for report in run.json["reports"] for v in report["verdicts"] if v["status"] == "passed"]
                yield [plugin["name"], len(run.json["reports"]), len(passed), f"{run.wall:.1f}", f"{run.cpu:.1f}"]

    print_table(["Plugin", "Models", "Laws passed", "Seconds", "CPU seconds"], rows())


def wrong() -> None:
    """How often the expected law is the one that fails, at the default number of cases."""
    sys.path.insert(0, str(CHECKOUT / "tests"))
    from kit import wrong_solving, wrong_structures, wrong_tasks  # noqa: F401  Each adds itself to EXPECTED.

    from spl_framework.testing import check, trial

    trial._SHRINK_SECONDS = 0  # Only the verdicts are counted.

    totals: dict[str, list[bool]] = {}
    for plugin, (law, _) in wrong_tasks.EXPECTED.items():
        for seed in SEEDS:
            (report,) = check(plugin, laws=[law], seed=seed)
            listing = "" if report.kind != "task" else ", candidates " + "not " * (not hasattr(plugin, "outputs"))
            group = totals.setdefault(report.kind + (listing and listing + "listed"), [])
            group.append([verdict.law for verdict in report.verdicts if verdict.failure] == [law])
            if not group[-1]:
                print(f"missed: {plugin.__name__}, seed {seed}", file=sys.stderr)
    rows = ([name, len(caught) // len(SEEDS), f"{sum(caught)} of {len(caught)}"] for name, caught in totals.items())
    print_table(["Kind", "Wrong plugins", "Runs in which the expected law caught it"], rows)


def install() -> None:
    run = measure(sys.executable, "-m", "pytest", "-q", "-m", "install", "tests/install", cwd=CHECKOUT)
    print_table(
        ["Installs with pip", "Seconds"], [[run.output.splitlines()[-1].partition(" in ")[0], f"{run.wall:.0f}"]]
    )


PARTS = {"built-in": built_in, "wrong": wrong, "install": install}

if __name__ == "__main__":
    # The other benchmarks take a data folder first, so one is passed over here.
    names = [name for name in sys.argv[1:] if name in PARTS or not Path(name).is_dir()]
    if unknown := set(names) - set(PARTS):
        raise SystemExit(f"there is no part called {min(unknown)}; the parts: {', '.join(PARTS)}")
    for name in names or PARTS:
        PARTS[name]()
