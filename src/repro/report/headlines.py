"""Sum up all studies: the paper's six table entries beside ours, and the claims by source."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from repro.report.labels import MEANINGS, SOURCES
from repro.report.verdicts import Findings, Judgement

# The id of each entry's claim, with its study and what it was measured on.
ENTRIES = {
    "table1": ("table1", "Table 1", "MNIST, permutation-invariant"),
    "table2": ("table2", "Table 2", "MNIST"),
    "table3": ("table3", "Table 3", "CIFAR-10"),
    "table3_augmented": ("table3", "Table 3", "CIFAR-10, augmented"),
    "table4": ("table4", "Table 4", "CIFAR-100"),
    "table5": ("table5", "Table 5", "SVHN"),
}


@dataclass(frozen=True)
class Headline:
    """One of the paper's test errors, with ours only if it comes from the paper's recipe."""

    table: str
    dataset: str
    judged: Judgement
    paper: str
    label: str  # a key of MEANINGS
    verdict_text: str
    ours: str = ""
    interval: str = ""
    n: int = 0


def headlines(studies: Mapping[str, Findings]) -> list[Headline]:
    """Return the entries of the paper's tables, in its order."""
    return [
        _headline(table, dataset, judged, studies[name])
        for claim_id, (name, table, dataset) in ENTRIES.items()
        if name in studies
        for judged in studies[name].judgements
        if judged.claim.id == claim_id
    ]


def _headline(table: str, dataset: str, judged: Judgement, findings: Findings) -> Headline:
    paper, ours, interval = judged.texts
    if judged.verdict == "indicative":
        is_smaller = findings.plan.budget != "paper"
        text = "not run at the paper's budget" if is_smaller else "not run with the paper's recipe"
        return Headline(table, dataset, judged, paper, "not run", text)
    return Headline(
        table, dataset, judged, paper, judged.label, judged.verdict_text, ours, interval,
        judged.ours.n,
    )  # fmt: skip


def counts_by_source(studies: Iterable[Findings]) -> dict[str, dict[str, int]]:
    """Count the claims of each source by label, in the order of SOURCES and MEANINGS."""
    counts: Counter[tuple[str, str]] = Counter(
        (j.source, j.label) for findings in studies for j in findings.judgements
    )
    by_source = {
        source: {label: counts[source, label] for label in MEANINGS if counts[source, label]}
        for source in SOURCES
    }
    return {source: labels for source, labels in by_source.items() if labels}


def count_sentences(studies: Iterable[Findings]) -> list[str]:
    """Give the counts in words, with one sentence for each source."""
    return [
        f"{SOURCES[source]} ({sum(labels.values())}): "
        + ", ".join(f"{count} {label}" for label, count in labels.items())
        + "."
        for source, labels in counts_by_source(studies).items()
    ]
