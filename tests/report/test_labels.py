"""What people are shown of a verdict: its label, source, quantity, interval and caveats."""

import csv
import io
import json
from types import SimpleNamespace

import pytest
import results as published_results
from report.test_verdicts import LESS, STUDY, compared, judged, results

from repro.compose.composer import Composer
from repro.compose.study_files import load_studies
from repro.errors import UserError
from repro.report.headlines import count_sentences, counts_by_source, headlines
from repro.report.labels import INTERVALS, MEANINGS
from repro.report.tables import arms_table, scoreboard, study_table
from repro.report.verdicts import Findings, judge
from repro.runs.store import Store
from repro.studies.plan import Plan, saved_plans
from repro.studies.spec import Study

SHARE = {"kind": "band", "band": "share", "paper": 0.6}
LOW, HIGH = [1.0, 1.1, 1.2], [2.0, 2.1, 2.2]


def findings_of(study, changes=(), **arms):
    found = results(study, changes, **arms)
    return Findings(found.plan, found, [judge(claim, found) for claim in study.claims])


def with_keys(**keys):
    return Study.parse(STUDY.dump() | keys)


def csv_rows(table):
    return list(csv.DictReader(io.StringIO(table.csv())))


@pytest.mark.parametrize(
    ("errors", "verdict", "label"),
    [
        ([0.95, 0.98, 1.01], "reproduced", "reproduced"),  # the paper's 0.94 could be a run of ours
        ([0.80, 0.81, 0.82], "reproduced", "reproduced"),  # we do better
        ([0.94, 0.94, 0.94], "reproduced", "reproduced"),
        ([1.07, 1.08, 1.09], "reproduced", "within tolerance"),
        ([1.00, 1.00, 1.00], "reproduced", "within tolerance"),
        ([1.30, 1.31, 1.32], "not_reproduced", "not reproduced"),
        ([1.0], "inconclusive", "inconclusive"),
        ([], "not_run", "not run"),
    ],
)
def test_an_error_is_reproduced_only_if_a_run_of_ours_could_match_it(errors, verdict, label):
    found = judged(errors)[0]
    assert (found.verdict, found.label) == (verdict, label) and label in MEANINGS


def test_a_share_is_no_better_for_being_lower():
    assert compared(SHARE, [54, 54.4, 54.8]).label == "within tolerance"
    assert compared(SHARE, [58, 59, 60]).label == "reproduced"


@pytest.mark.parametrize(
    ("keys", "source", "labels"),
    [
        ({}, "ours", ["supported", "contradicted"]),
        ({"source": "technique"}, "technique", ["supported", "contradicted"]),
        ({"source": "illustration"}, "illustration", ["supported", "contradicted"]),
        ({"source": "paper"}, "paper", ["reproduced", "not reproduced"]),
        ({"paper": -0.5}, "paper", ["reproduced", "not reproduced"]),
    ],
)
def test_only_the_papers_hypotheses_are_reproduced(keys, source, labels):
    found = [compared(LESS | keys, LOW, HIGH), compared(LESS | keys, HIGH, LOW)]
    assert [j.verdict for j in found] == ["reproduced", "not_reproduced"]
    assert [j.label for j in found] == labels and found[0].source == source


def test_an_indicative_result_says_when_it_points_against_the_paper():
    texts = [judged(errors, ["budget=quick"])[0].verdict_text for errors in ([30], [0.9])]
    assert texts == ["indicative (points against the paper)", "indicative"]
    assert judged([30, 31, 32])[0].caveats == []


@pytest.mark.parametrize(
    ("keys", "quantity"),
    [
        (LESS | {"measure": "valid_error"}, "difference in validation error"),
        (LESS | {"kind": "band", "band": "equal"}, "ratio of test errors"),
        (LESS | {"measure": "train_error", "other": {"arm": "a", "measure": "test_error"}},
         "training error minus test error"),
        (SHARE | {"share_under": 0.2}, "share of settings with test error under 0.2"),
        (SHARE | {"quantity": "dead units"}, "dead units"),
    ],
)  # fmt: skip
def test_a_value_names_its_quantity(keys, quantity):
    assert compared(keys, LOW, HIGH).quantity == quantity


def test_a_shown_interval_stays_within_what_an_error_can_be():
    found = findings_of(STUDY, a=[1, 2, 90])
    assert found.judgements[0].texts[2] == "0.00% to 100.00%"
    assert "ours, 0.00% to 100.00%." in found.judgements[0].remarks[-1]
    assert found.judgements[0].summary()["interval"][0] < 0
    row = csv_rows(study_table(found))[0]
    assert (float(row["low"]), float(row["high"])) == (0, 1)
    assert compared(LESS, [1, 99], [2, 98]).texts[2] == "-100.00% to 100.00%"
    assert compared(SHARE, [-1, 1, 3]).texts[2].startswith("-")  # this is no share


def test_tied_seeds_read_all_equal():
    assert judged([1.1] * 3)[0].texts[2] == compared(LESS, [1] * 3, [3] * 3).texts[2] == "all equal"


def test_the_arms_csv_has_the_intervals_that_are_shown():
    columns = [
        {"label": "Error", "measure": "test_error"},
        {"label": "Tied", "measure": "valid_error"},
        {"label": "Size", "measure": "parameters", "unit": "number"},
    ]
    runs = [{"test_error": e, "valid_error": 0.1, "parameters": 5000} for e in (0, 0.01, 0.05)]
    table = arms_table(findings_of(with_keys(columns=columns), a=runs))
    assert table.rows == [["A", "2.00% (0.00% to 8.57%)", "10.00% (all equal)", "5,000"]]
    (row,) = csv_rows(table)
    assert list(row)[:4] == ["Model", "Error", "Tied", "Size"] and "Size, low" not in row
    ends = [float(row[f"{name}, {end}"]) for name in ("Error", "Tied") for end in ("low", "high")]
    assert ends == pytest.approx([0, 0.0857, 0.1, 0.1], abs=1e-4)


def test_a_rivals_number_is_not_under_paper():
    found = findings_of(STUDY, a=LOW)
    for table in (study_table(found), scoreboard([found])):
        rows = [dict(zip(table.header, row, strict=True)) for row in table.rows]
        assert [(r["Paper"], r["Rival"]) for r in rows] == [("0.94%", ""), ("", "1.05%")]
        assert table.text().count(INTERVALS) == 1
    quoting = study_table(findings_of(with_keys(table=[{"method": "Mine", "claim": "r"}]), a=LOW))
    assert quoting.rows[0][:4] == ["Mine", "this study", "", "1.10%"]


def test_a_papers_table_has_further_columns():
    size = {"measure": "parameters", "unit": "number"}
    rows = [
        {"method": "DBM", "error": 0.0095, "columns": {"Year": 2009, "Pretrained": True}},
        {"method": "Mine", "claim": "n", "columns": {"Size": size, "Year": 2013}},
    ]
    table = study_table(
        findings_of(with_keys(table=rows), a=[{"test_error": 0.01, "parameters": 1200}] * 3)
    )
    assert table.header[2:6] == ["Year", "Pretrained", "Size", "Published test error"]
    assert [row[2:6] for row in table.rows] == [
        ["2009", "yes", "", "0.95%"],
        ["2013", "", "1,200", "0.94%"],
    ]
    assert [(r["Size"], r["reference"]) for r in csv_rows(table)] == [
        ("", "rival"),
        ("1200", "paper"),
    ]
    with pytest.raises(UserError, match="'Size' can show a measure only in a row with a `claim`"):
        with_keys(table=[rows[0] | {"columns": {"Size": size}}])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ({"meassure": "seconds"}, "table.0.columns.X.meassure: there is no such key. Did you"),
        ([1], "table.0.columns.X: should be text, a number or {measure: NAME}, not [1]."),
    ],
)
def test_a_bad_cell_gets_one_message(cell, message):
    with pytest.raises(UserError) as raised:
        with_keys(table=[{"method": "M", "claim": "n", "columns": {"X": cell}}])
    assert str(raised.value).startswith(message) and "\n" not in str(raised.value)


def test_a_columns_misspelt_measure_is_named():
    rows = [{"method": "M", "claim": "n", "columns": {"X": {"measure": "test_eror"}}}]
    (note,) = findings_of(with_keys(table=rows), a=LOW).notes
    assert "column of 'test_eror'. Did you mean 'test_error'?" in note


def test_a_loss_that_blew_up_is_marked_in_the_tables():
    study = with_keys(columns=[{"label": "Error", "measure": "test_error"}])
    found = results(study, a=LOW)
    for n, result in enumerate(found.all):
        result.run = SimpleNamespace(id=str(n), blew_up=n == 1, result={})
    findings = Findings(found.plan, found, [judge(claim, found) for claim in study.claims])
    table, arms = study_table(findings), arms_table(findings)
    assert table.rows[0][-1] == "inconclusive (loss blew up)"
    assert "A: the loss blew up, but stayed finite, in 1 of 3 run(s)." in table.latex()
    assert arms.rows[0][0] == "A (loss blew up in 1 run(s))"
    assert (csv_rows(table)[0]["caveats"], csv_rows(arms)[0]["blew_up"]) == ("loss blew up", "1")


@pytest.fixture(scope="module")
def studies():
    return load_studies(Composer())


@pytest.mark.parametrize(
    ("budget", "changes", "shown"),
    [
        ("quick", ["budget=quick"], ("", 0, "not run at the paper's budget")),
        ("paper", ["optimizer.lr=1"], ("", 0, "not run with the paper's recipe")),
        ("paper", [], ("30.00%", 1, "inconclusive")),
    ],
)
def test_a_headline_shows_only_results_of_the_papers_recipe(studies, budget, changes, shown):
    found = findings_of(studies["table4"], changes, maxout=[30])
    plan = found.plan.model_copy(update={"budget": budget})
    (entry,) = headlines({"table4": Findings(plan, found.results, found.judgements)})
    assert (entry.paper, entry.ours, entry.n, entry.verdict_text) == ("38.57%", *shown)


def test_there_are_six_headlines_and_every_built_in_claim_names_its_source(studies):
    found = {n: Findings.of(Plan(name=n, study=s), Store("outputs")) for n, s in studies.items()}
    papers = "0.94% 0.45% 11.68% 9.38% 38.57% 2.47%"
    assert " ".join(entry.paper for entry in headlines(found)) == papers
    assert [c.id for study in studies.values() for c in study.claims if not c.source] == []


def test_sources_are_counted_apart():
    claims = [STUDY.claims[0].dump(), STUDY.claims[1].dump() | {"source": "ours"}]
    found = [findings_of(with_keys(claims=claims), a=[1.00, 1.01, 1.02])]
    assert counts_by_source(found) == {"paper": {"within tolerance": 1}, "ours": {"supported": 1}}
    assert count_sentences(found)[1] == "Our own claims (1): 1 supported."


def test_a_record_without_sources_takes_them_from_its_study(studies):
    store, record = Store("outputs"), published_results.published().record("studies", "figure8")
    plan = json.loads(record.read_bytes())
    for claim in plan["study"]["claims"]:
        claim.pop("source", None)
    plan["study"]["claims"][1]["other"]["arm"] = "maxout"  # no longer the claim of that id
    Plan.parse(plan).save(store)
    found = Findings.of(saved_plans(store)["figure8"], store, studies["figure8"])
    assert [j.source for j in found.judgements] == ["paper", "ours"]
