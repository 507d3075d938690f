"""What the explorer is told of one run."""

from stored_runs import epoch, write_runs

from repro.report.run_details import MOST_POINTS, run_details


def test_a_thinned_curve_keeps_its_extremes_its_phases_and_any_metric():
    store = write_runs("outputs", {"long": {}})
    rows = [epoch(n) | {"train/own": n} for n in range(1, 1001)]
    rows += [epoch(n) | {"phase": "continue"} for n in range(1, 5)]
    rows[501]["valid/error"], rows[333]["train/loss"] = 0.01, 9.0
    store.folder("long").write_rows(rows)

    details = run_details(store.run("long"), store)
    assert len(details["epochs"]) < MOST_POINTS + 10
    assert {1, 334, 502, 1000, 1001, 1004} <= set(details["epochs"])
    assert details["phase_starts"] == [(1, "holdout"), (1001, "continue")]
    assert details["curves"]["train/own"] == [n if n <= 1000 else None for n in details["epochs"]]


def test_a_damaged_history_is_named_and_the_rest_is_still_shown():
    store = write_runs("outputs", {"run": {}})
    store.folder("run").metrics.write_text("\0")
    (store.folder("run") / "evaluation.json").write_text('{"classes": ["a"]}')

    details = run_details(store.run("run"), store)
    assert "metrics.jsonl is damaged" in details["messages"][0] and len(store.skipped) == 1
    assert details["evaluation"] == {"classes": ["a"]} and "curves" not in details
