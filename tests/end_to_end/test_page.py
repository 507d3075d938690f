"""The report in a real browser."""

import re
import shutil

import pytest

from repro.cli.main import main
from repro.runs.store import Store

pytestmark = pytest.mark.slow

NAME = "</script><img src=x onerror=alert(1)> & $x$"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory, tiny):
    root = tmp_path_factory.mktemp("outputs")
    for arguments in (
        ["train", "-m", *tiny, "seed=0,1", "optimizer.lr=0.01,0.1,1e38"],
        ["train", *tiny, "seed=5", f"name={NAME}", "wandb.tags=['<b>x</b>']"],
        ["train", *tiny, "seed=6", "name=halfway"],
        ["study", "table1", *tiny, "seeds=2", "optimizer.lr=0.1"],
    ):
        assert main([*arguments, f"output_dir={root}"]) == 0
    halfway = next(run for run in Store(root).runs() if run.name == "halfway")
    halfway.folder.forget_result()
    (root / "runs/broken").mkdir()
    assert main(["report", f"output_dir={root}"]) == 0
    return root


@pytest.fixture(params=[("light", 1200), ("dark", 375)], ids=str)
def page(request, outputs, needs, tmp_path):
    from playwright.sync_api import sync_playwright

    scheme, width = request.param
    alone = shutil.copy(outputs / "report/index.html", tmp_path / "sent.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=needs("chromium"), args=["--disable-quic"]
        )
        page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 900})
        trouble, requests = [], []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert trouble == [] and requests == [alone.as_uri()]


def rows(page):
    return page.locator("#listing tbody tr").all_inner_texts()


def test_it_opens_on_the_scoreboard_and_shows_sweeps_and_trouble(page):
    claim = page.locator("#scoreboard .claims tbody tr").nth(1)
    assert claim.bounding_box()["y"] < 900
    assert re.search(r"0\.94%.*% to .*%\s+2\s.*indicative", claim.inner_text(), re.DOTALL)
    assert page.locator("#studies figure img").evaluate("image => image.naturalWidth") > 0
    page.wait_for_selector("#sweeps .chart")
    assert page.locator("#sweeps [data-run]").count() == 6
    assert "broken" in page.locator("#runs .notes").inner_text()


def test_the_explorer_sorts_filters_groups_and_overlays(page, outputs):
    assert len(rows(page)) == 8 and any(
        re.search(r"interrupted continue, epoch \d", row) for row in rows(page)
    )
    page.fill("#filter", "status=completed seed<2")
    page.get_by_role("button", name="test_error").click()
    errors = [float(re.findall(r"([\d.]+)%", row)[1]) for row in rows(page)]
    assert len(errors) == 4 and errors == sorted(errors)

    page.check("#group")
    a, b = (
        run.result["test_error"]
        for run in Store(outputs).runs()
        if run.settings["optimizer.lr"] == 0.01
    )
    assert (
        len(rows(page)) == 2
        and f"{(a + b) / 2:.2%} ± {100 * 12.7062 * abs(a - b) / 2:.2f}" in rows(page)[1]
    )
    page.locator("#listing input").first.uncheck()
    page.wait_for_selector("#overlay polyline")
    assert page.locator("#overlay polyline").count() == 2


def test_a_run_shows_all_of_itself_and_its_name_stays_text(page, outputs):
    run = next(run for run in Store(outputs).runs() if run.name == NAME)
    page.get_by_role("button", name=NAME).click()
    dialog = page.locator("dialog")
    for text in (
        NAME,
        "<b>x</b>",
        f"repro train --from {run.folder.path} output_dir=repeat",
        run.result["weights_sha256"],
        "optimizer.lr",
    ):
        assert text in dialog.inner_text()
    spilt = "cells => cells.filter(c => c.scrollWidth > c.clientWidth).map(c => c.innerText)"
    assert dialog.locator("th, td").evaluate_all(spilt) == []
    counts = [
        int(title.split(": ")[1])
        for title in dialog.locator(".confusion title").all_text_contents()
    ]
    assert sum(counts) == 30
    assert (
        dialog.locator(".mistakes image").count()
        == min(12, round(30 * run.result["test_error"]))
        > 0
    )
