"""Write docs/results.md, the README's table and the published claims.json from outputs/published.

  python scripts/results.py

It also draws the figures in outputs/published/figures. `make test` fails while any of these is out
of date.
"""

import json
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from repro.compose.composer import Composer
from repro.compose.study_files import load_studies
from repro.files import write_file
from repro.report.figure_cache import READY_MADE, figure_names, update_figures
from repro.report.formats import markdown_list, markdown_table
from repro.report.headlines import count_sentences, headlines
from repro.report.labels import INTERVALS, MEANINGS
from repro.report.tables import OURS, claim_note, claims_table, tables_of
from repro.report.verdicts import Findings
from repro.report.write import claims_of, findings_in
from repro.runs.folder import FINISHED
from repro.runs.store import Run, Store
from repro.studies.sweep import Sweep, saved_sweeps
from repro.text import duration, percent

ROOT = Path(__file__).parents[1]
IN_README = re.compile(r"(?<=<!-- scripts/results.py -->\n).*(?=<!-- end -->)", re.DOTALL)
HEAD = """\
# Results

`scripts/results.py` writes this page from the runs in `outputs/published/`. `make report` draws
their figures, and [reproducing.md](reproducing.md) has the rules behind each verdict."""
COST = """\
## Cost

A cost is training examples seen, and time on the clock as the runs recorded it, without probes.
Studies that share runs each count them. Several runs may have shared a device, and then each counts
all of its own time, so these are not benchmarks: [speed.md](speed.md) has those."""
LACKING = """\
## What is missing

These are left to run. `make STUDY` trains a study at the paper's budget with all its seeds."""
NO_SVHN = "No run is on SVHN, because its files were out of reach."
# The study of each recipe of ours, with the study that trains its network by the paper's recipe.
RECIPES = {"mnist_mlp_best": "table1", "mnist_mlp_fast": "table1", "mnist_cnn_fast": "table2"}
OUR_RECIPES = """\
Our [fast recipes](docs/techniques.md#fast-recipes) train the paper's networks on fewer examples.
Examples and times are means for one seed. The paper's examples are those that its protocol took in
our runs."""


def published(root: Path = ROOT) -> Store:
    return Store(root / "outputs").published


def texts(root: Path = ROOT) -> dict[Path, str]:
    """Return what each generated text file should hold."""
    store, readme = published(root), root / "README.md"
    studies = findings_in(store, load_studies(Composer()))
    summary = _summary(studies)
    return {
        store.root / "claims.json": json.dumps(claims_of(studies), indent=1) + "\n",
        root / "docs/results.md": _page(store, studies),
        readme: IN_README.sub(lambda _: summary, readme.read_text("utf-8")),
    }


def write(root: Path = ROOT) -> None:
    for path, text in texts(root).items():
        write_file(path, text)
    write_figures(root)


def write_figures(root: Path = ROOT) -> None:
    """Draw the figures that come with the published results, which a report then only copies."""
    store = published(root)
    folder, wanted = store.root / READY_MADE, set()
    for findings in findings_in(store, {}).values():
        update_figures(findings, store, folder)
        wanted.update(figure_names(findings))
    for path in folder.glob("*"):
        if path.stem.removeprefix(".") not in wanted:
            path.unlink()


def _summary(studies: dict[str, Findings]) -> str:
    """Write the README's part: the headline table, what its labels mean, and the counts."""
    shown = {entry.label for entry in headlines(studies) if entry.n}
    meanings = [
        f"*{label.capitalize()}*: {MEANINGS[label]}" for label in MEANINGS if label in shown
    ]
    parts = [
        _headline_table(studies),
        "\n".join([*meanings, INTERVALS]),
        "[docs/results.md](docs/results.md) has every claim:",
        markdown_list(count_sentences(studies.values())),
    ]
    if recipes := _recipe_rows(studies):
        header = ["Recipe", "Paper", "Its examples", *OURS[:-1], "Examples", "Time"]  # no verdict
        parts += [OUR_RECIPES, markdown_table(header, recipes)]
    return "\n\n".join(parts) + "\n"


def _recipe_rows(studies: dict[str, Findings]) -> list[list[str]]:
    """Set each published recipe's test error and cost beside those of the paper's recipe."""

    def examples(runs: list[Run]) -> str:
        seen = [run.examples_seen for run in runs]
        return f"{statistics.fmean(seen) / 1e6:.1f} million" if seen else ""

    rows = []
    for name, table in RECIPES.items():
        ours, papers = studies[name].judgements[0], studies[table].judgements[0]
        if not ours.runs or studies[name].plan.changes:
            continue
        paper, error, interval = ours.texts
        machines = [run.result["provenance"] for run in ours.runs]
        where = " and ".join(sorted(set(map(_share_of_machine, machines))))
        time = f"{duration(statistics.fmean(m['seconds'] for m in machines))} on {where}"
        result = [error, interval, str(ours.ours.n), examples(ours.runs), time]
        rows.append([name, paper, examples(papers.runs), *result])
    return rows


def _share_of_machine(provenance: dict[str, Any]) -> str:
    if provenance["device"] != "cpu":
        return str(provenance["hardware"])
    return f"{provenance['threads']} core{'s' * (provenance['threads'] > 1)}"


def _headline_table(studies: dict[str, Findings]) -> str:
    rows = [
        [f"{e.table}: {e.dataset}", e.paper, e.ours, e.interval, str(e.n or ""), e.verdict_text]
        for e in headlines(studies)
    ]
    return markdown_table(["Test error", "Paper", *OURS], rows)


def _page(store: Store, studies: dict[str, Findings]) -> str:
    runs = store.runs()
    meanings = markdown_table(["Verdict", "Meaning"], list(MEANINGS.items()))
    counts = markdown_list(count_sentences(studies.values()))
    parts = [
        HEAD,
        _headline_table(studies),
        counts,
        meanings,
        INTERVALS,
        COST,
        hardware_table(runs),
    ]
    if gaps := [[name, gap] for name, findings in studies.items() if (gap := _gap(findings))]:
        has_svhn = any(run.config["origin"]["data"].startswith("svhn") for run in runs)
        parts += [
            LACKING if has_svhn else f"{LACKING}\n{NO_SVHN}",
            markdown_table(["Study", "State"], gaps),
        ]
    parts += [_study(findings) for findings in studies.values()]
    searches = [_search(sweep, store) for sweep in saved_sweeps(store)]
    return "\n\n".join([*parts, *["## Searches"] * bool(searches), *searches]) + "\n"


def hardware_table(runs: list[Run]) -> str:
    """Tabulate the number of runs and their total time on each kind of hardware."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for provenance in (run.result["provenance"] for run in runs):
        threads = f", {provenance['threads']} thread(s)" * (provenance["device"] == "cpu")
        seconds[provenance["hardware"] + threads].append(provenance["seconds"])
    rows = [[name, str(len(times)), duration(sum(times))] for name, times in seconds.items()]
    return markdown_table(["Hardware", "Runs", "Time"], sorted(rows))


def _gap(findings: Findings) -> str | None:
    """Say what the study lacks of its own recipe and seeds. Returns None if it is complete."""
    plan, study = findings.plan, findings.plan.study
    if not any(result.status in FINISHED for result in findings.results.all):
        return "not run"
    if plan.changes:
        if plan.budget != "paper":
            return f"only at budget={plan.budget}"
        return f"only with {', '.join(plan.changes)}"
    arms_lacking: dict[str, list[str]] = defaultdict(list)
    for name, arm in study.arms.items():
        if seeds := sorted(set(study.seed_range()) - set(findings.results.finished(name))):
            text = f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
            arms_lacking[text].append(arm.label)
    gaps = [
        f"lacks {seeds}" + f" ({'; '.join(labels)})" * (len(labels) < len(study.arms))
        for seeds, labels in arms_lacking.items()
    ]
    return ", and ".join(gaps) or None


def _study(findings: Findings) -> str:
    plan = findings.plan
    claims = claims_table(findings.judgements)
    parts = [f"## {plan.study.title}"]
    if claims.rows:
        parts.append(markdown_table(claims.header, claims.rows))
    if not plan.slots:
        return "\n\n".join(parts if claims.rows else [*parts, "It has not been run."])
    tables = tables_of(findings)
    if arms := tables.get(f"{plan.name}_arms"):
        parts.append(markdown_table(arms.header, arms.rows))
    if paired := tables.get(f"{plan.name}_paired"):
        parts += [markdown_table(paired.header, paired.rows), *paired.notes]
    notes = [claim_note(judged) for judged in findings.judgements if judged.remarks]
    runs = {r.run.id: r.run for r in findings.results.all if r.run}
    cost = _cost(runs.values()) if runs else "It trains on no data set, and takes seconds."
    parts.append(markdown_list(notes + findings.notes))
    return "\n\n".join([*parts, f"`{plan.command}`. {cost}"])


def _search(sweep: Sweep, store: Store) -> str:
    """Give a sweep's command, each run's settings and validation error, and the cost."""
    runs = [(point, run) for point in sweep.points if (run := store.run(point.id))]
    rows = [
        [
            " ".join(f"{key}={value}" for key, value in point.values.items()),
            percent(run.result.get("valid_error")) or run.status,
        ]
        for point, run in runs
    ]
    table = markdown_table(["Settings", "Best validation error"], rows)
    return f"```text\n{sweep.command}\n```\n\n{table}\n\n{_cost(run for _, run in runs)}"


def _cost(runs: Iterable[Run]) -> str:
    runs = list(runs)
    results, seen = [run.result for run in runs], sum(run.examples_seen for run in runs)
    seconds = sum(result["provenance"]["seconds"] for result in results)
    hardware = " and ".join(sorted({result["provenance"]["hardware"] for result in results}))
    work = f"{len(results)} run(s), {seen / 1e6:.1f} million examples"
    return f"{work}, {duration(seconds)} on {hardware}."


if __name__ == "__main__":
    write()
