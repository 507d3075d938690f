"""The words in which verdicts are shown, and what each of them means."""

from repro.report.statistics import Estimate
from repro.studies.claims import Claim

MEANINGS = {
    "reproduced": (
        "The paper's claim holds, and if it is a number, that number lies in the range of a "
        "single run of ours or we do better."
    ),
    "within tolerance": (
        "We come as close to the paper's number as the rules ask, but that number lies outside "
        "the range of a single run of ours."
    ),
    "not reproduced": "Our whole interval lies outside what the paper's claim allows.",
    "supported": "The claim is not the paper's, and our whole interval agrees with it.",
    "contradicted": "The claim is not the paper's, and our whole interval disagrees with it.",
    "inconclusive": "Our interval includes the claim's threshold, or some seeds are missing.",
    "indicative": (
        "The runs used a smaller budget, other data or a changed recipe, so they are a hint and "
        "not a test of the claim."
    ),
    "not run": "No seed has finished.",
}

SOURCES = {
    "paper": "The paper's claims",
    "illustration": "Toy fits of the paper's illustrations",
    "technique": "Textbook claims about training",
    "ours": "Our own claims",
}

INTERVALS = (
    "Intervals are 95% t-intervals for the mean over seeds. They cover the randomness of "
    "training, and not the choice of test examples."
)


def label_of(claim: Claim, verdict: str, ours: Estimate) -> str:
    """Put a verdict into the words that people see, which are the keys of MEANINGS."""
    if claim.is_about_a_number:
        if verdict == "reproduced" and not _matches_or_beats(claim, ours):
            return "within tolerance"
    elif claim.origin != "paper":
        verdict = {"reproduced": "supported", "not_reproduced": "contradicted"}.get(
            verdict, verdict
        )
    return verdict.replace("_", " ")


def _matches_or_beats(claim: Claim, ours: Estimate) -> bool:
    """Whether a run of ours could give the paper's number, or our error is lower than it."""
    assert claim.paper is not None and ours.mean is not None
    return ours.could_give(claim.paper) or (claim.kind == "number" and ours.mean < claim.paper)
