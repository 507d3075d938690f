"""The run explorer in a real browser."""

import csv
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright
from stored_runs import FILTERS, epoch, served, write_filter_examples, write_runs

from repro.cli.main import main
from repro.launch.worker import Worker
from repro.report.repeat import repeat_command
from repro.report.write import write_report
from repro.runs.folder import append, as_lines
from repro.runs.store import Store
from repro.studies.sweep import saved_sweeps

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

NAME = "=</script><img src=x onerror=alert(1)> & $x$"


@pytest.fixture(scope="module")
def store(tmp_path_factory, tiny):
    """Runs of every status, a sweep, a search and a study."""
    store = Store(tmp_path_factory.mktemp("outputs"))
    wide = ["architecture.width=24", "architecture.dropout=0.1", "trainer.precision=auto"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Worker, "_supervise", lambda w, i, *_: w._train(i, w.queue.job(i), False))
        for arguments in (
            ["train", "-m", *tiny, "seed=0,1", "optimizer.lr=0.01,0.1,3000,1e38"],
            ["train", *tiny, *wide, "seed=5", f"name={NAME}", "wandb.tags=['<b>x</b>']"],
            ["train", *tiny, "seed=6", "name=halfway"],
            ["train", *tiny, "seed=7", "name=going"],
            ["train", *tiny, "seed=8", "name=crashed"],
            [
                "search",
                *tiny,
                "seed=9",
                "architecture.dropout=interval(0,0.5)",
                "search.stages=[{trials:3,epochs:1},{trials:2,epochs:2}]",
            ],
            ["study", "table1", *tiny, "seeds=2", "optimizer.lr=0.1"],
        ):
            assert main([*arguments, f"output_dir={store.root}"]) == 0
    for name in ("halfway", "going", "crashed"):
        named(store, name).folder.forget_result()
    named(store, "crashed").folder.record_crash("The process was killed.")
    (store.root / "runs/broken").mkdir()
    with named(store, "going").folder.locked():
        assert main(["report", f"output_dir={store.root}"]) == 0
    return store


def named(store, name):
    return next(run for run in store.runs() if run.name == name)


def with_lr(store, lr):
    runs = [r for r in store.runs() if r.settings["optimizer.lr"] == lr and r.config["seed"] < 2]
    return sorted(runs, key=lambda run: run.config["seed"])


@pytest.fixture(scope="module")
def browser(needs):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"), args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open an explorer. It must log no error, use no network, and fit its window."""
    pages, trouble = [], []

    def open_page(where, address="", width=1200, **options):
        is_file = isinstance(where, Store)
        top = f"{(where.root / 'report').resolve().as_uri()}/" if is_file else where.url
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda r: r.url.startswith(top) or trouble.append(r.url))
        page.goto(f"{top}runs.html#{address}")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        assert page.is_closed() or fits(page)
        page.close()
    assert trouble == []


def fits(page):
    spills = "elements => elements.some(e => e.scrollWidth > Math.min(e.offsetWidth, innerWidth))"
    return not page.locator("body, dialog").evaluate_all(spills)


def ids(page):
    return page.locator("#listing tr[data-run]").evaluate_all("r => r.map(e => e.dataset.run)")


def row(page, run):
    return page.locator(f"#listing tr[data-run='{run.id}']")


def enter(page, text):
    page.fill("#filter", text)
    page.press("#filter", "Enter")


def test_the_filter_has_the_grammar_of_repro_runs(visit):
    write_report(store := write_filter_examples("outputs"), {})
    page = visit(store)
    apply = """text => {
        const filter = document.getElementById("filter");
        filter.value = text;
        filter.dispatchEvent(new Event("change"));
        const rows = [...document.querySelectorAll("#listing tr[data-run]")];
        const error = document.getElementById("filter-error").textContent;
        return [rows.map((row) => row.dataset.run).sort(), error];
    }"""
    for text, selected in FILTERS["selected"].items():
        assert page.evaluate(apply, text) == [selected, ""], text
    for text, message in FILTERS["refused"].items():
        assert message in page.evaluate(apply, text)[1], text
    expect(page.locator("#count")).to_contain_text("The filter is not applied")
    # Here no shell splits the words, and a phone's keyboard may curl the quotes.
    for text in ("lr = 0.01", "lr=0.01, 7", "name=\u201crectifier\u201d"):
        assert page.evaluate(apply, text) == [["bb33"], ""], text


def test_the_list_shows_every_status_and_what_could_not_be_read(visit, store):
    page = visit(store)
    assert sorted(ids(page)) == sorted(run.id for run in store.runs())
    assert ids(page)[0] == named(store, "going").id
    for run, said in (
        (named(store, "going"), r"running\s*continue, epoch \d"),
        (named(store, "halfway"), r"interrupted\s*continue, epoch \d.*best so far"),
        (named(store, "crashed"), "failed"),
        (with_lr(store, 0.1)[0], "completed"),
        (with_lr(store, 3000)[0], "blew up"),
        (with_lr(store, 1e38)[0], "diverged"),
    ):
        expect(row(page, run)).to_contain_text(re.compile(said))
    expect(page.locator("#skipped")).to_contain_text("broken")
    row(page, named(store, "crashed")).get_by_role("link").click()
    expect(page.locator("dialog .log")).to_contain_text("The process was killed.")


def test_reload_back_and_a_sent_link_keep_the_view(visit, store):
    page, (first, second) = visit(store), with_lr(store, 0.01)
    everything = ids(page)
    row(page, named(store, "halfway")).get_by_role("checkbox").check()
    page.locator("#filter").press_sequentially("lr=0.01 seed<2")
    expect(page.locator("#listing tr[data-run]")).to_have_count(2)
    page.get_by_title("Sort by seed").click(click_count=2)
    row(page, first).get_by_role("checkbox").check()
    row(page, second).get_by_role("link").click()

    page.reload()
    for shown in (page, visit(store, page.url.partition("#")[2])):
        expect(shown.locator("dialog")).to_contain_text(repeat_command(second))
        assert shown.input_value("#filter") == "lr=0.01 seed<2"
        assert ids(shown) == [second.id, first.id]
        expect(shown.locator("#ticked")).to_contain_text("2 ticked, 1 not in this list")
        expect(shown.locator("#overlay polyline")).to_have_count(2)

    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    for _ in range(4):  # the tick, the two orders, and the whole filter
        page.go_back()
    expect(page.locator("#filter")).to_have_value("")
    assert ids(page) == everything
    expect(row(page, named(store, "halfway")).get_by_role("checkbox")).to_be_checked()


def test_a_comparison_shows_the_values_that_applied(visit, store):
    plain, wide = with_lr(store, 0.01)[0], named(store, NAME)
    page = visit(store)
    for run in (plain, wide):
        enter(page, run.id)
        row(page, run).get_by_role("checkbox").check()
    page.get_by_role("button", name="Compare").click()
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("compare"))
    page.keyboard.press("c")
    expect(page.locator("dialog polyline").first).to_be_attached()

    def table():
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        return {key: rest for key, *rest in page.locator("#comparison tr").evaluate_all(cells)}

    shown = table()
    assert shown["layers.1.units"] == ["16", "24"] and shown["layers.2.dropout"] == ["0.2", "0.1"]
    keys = (plain.settings.keys() | wide.settings.keys()) - {"name"}
    differing = {key for key in keys if plain.settings.get(key) != wide.settings.get(key)}
    assert shown.keys() & keys == differing >= {"seed", "optimizer.lr", "wandb.tags"}
    page.get_by_label("Also show the settings that are equal").check()
    assert table()["trainer.precision"] == ["fp32", wide.result["provenance"]["precision"]]
    assert table()["layers.0.pieces"] == ["2", "2"]


def test_a_group_has_its_mean_and_opens_its_seeds(visit, store):
    page = visit(store, "filter=seed<2&sort=valid_error")
    page.get_by_label("Group over seeds").check()
    groups, seeds = page.locator("#listing tr.group"), with_lr(store, 0.01)
    expect(groups).to_have_count(4)
    expect(groups.filter(has_text="3000")).to_contain_text("2 blew up")
    expect(groups.last).to_contain_text("2 diverged")
    a, b = (run.result["test_error"] for run in seeds)
    mean, half = (a + b) / 2, 12.7062047 * abs(a - b) / 2
    interval = f"{max(mean - half, 0):.2%} to {min(mean + half, 1):.2%}" if half else "all equal"
    group = groups.filter(has=page.get_by_role("cell", name="0.01", exact=True))
    expect(group).to_contain_text(f"{mean:.2%}{interval}")

    assert ids(page) == []
    group.get_by_role("button").click()
    group.get_by_role("checkbox").check()
    page.reload()
    assert sorted(ids(page)) == sorted(run.id for run in seeds)
    expect(page.locator("#overlay polyline")).to_have_count(2)


def test_a_sweep_and_a_search_are_drawn_with_their_failures(visit, store):
    search, sweep = saved_sweeps(store)
    page = visit(store, "sweeps")
    page.get_by_role("link", name=sweep.name).click()
    for mark, count in (("dot", 4), ("triangle", 2), ("cross", 2)):
        expect(page.locator(f"#about .chart .{mark}")).to_have_count(count)
    expect(page.locator("#ranking tr", has_text="3000")).to_contain_text("2 blew up")
    assert sorted(ids(page)) == sorted(point.id for point in sweep.points)
    page.locator("#about .chart .triangle").last.click()
    expect(page.locator("dialog")).to_contain_text("Its training loss blew up")

    page.keyboard.press("Escape")
    page.select_option("#scope", label=search.name)
    expect(page.locator("#about .chart .dot")).to_have_count(len(search.points))
    expect(page.locator("#about")).to_contain_text("of 2 settings in stage 2")
    expect(page.locator("#about")).to_contain_text(search.winner)


def test_a_run_shows_all_of_itself_and_its_name_stays_text(visit, store):
    run = named(store, NAME)
    page = visit(store, f"run={run.id}", permissions=["clipboard-read", "clipboard-write"])
    sheet = page.locator("dialog")
    for text in (NAME, "<b>x</b>", run.result["weights_sha256"], "optimizer.lr"):
        expect(sheet).to_contain_text(text)
    titles = sheet.locator(".confusion title").all_text_contents()
    assert sum(int(title.split(": ")[1]) for title in titles) == 30
    mistakes = min(12, round(30 * run.result["test_error"]))
    assert sheet.locator(".mistakes image").count() == mistakes > 0
    sheet.get_by_role("button", name="Copy the command").click()
    expect(sheet).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == repeat_command(run)

    sheet.get_by_role("button", name="Close").click()
    enter(page, "seed=5")
    page.select_option("#add-column", "layers.0.units")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    (saved,) = csv.DictReader(Path(download.value.path()).read_text("utf-8").splitlines())
    assert (saved["id"], saved["name"], saved["layers.0.units"]) == (run.id, f"'{NAME}", "24")


def test_a_run_links_to_its_studies_and_a_link_chooses_runs(visit, store):
    seeds = sorted(run.id for run in with_lr(store, 0.1))
    assert sorted(ids(visit(store, "study=table1"))) == seeds
    page = visit(store, f"runs={','.join(seeds)},gone&run=gone")
    expect(page.locator("dialog")).to_contain_text("This report has no run gone")
    page.keyboard.press("Escape")
    expect(page.locator("#about")).to_contain_text("lacks 1 of the chosen runs")
    assert sorted(ids(page)) == seeds
    page.locator("#listing a").first.click()
    page.locator("dialog").get_by_role("link", name="Table 1").click()
    expect(page.locator("h1")).to_contain_text("Table 1")
    assert page.url.endswith("/studies/table1.html")


def test_it_works_by_keyboard(visit, store):
    run, page = named(store, "halfway"), visit(store)
    keys = page.keyboard

    def tab_to(locator):
        for _ in range(60):
            keys.press("Tab")
            if locator.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {locator}")

    keys.press("/")
    keys.type("halfway\n")
    expect(page.locator("#overlay polyline")).to_have_count(1)
    tab_to(page.locator("#overlay .plot"))
    keys.press("ArrowRight")
    first_error = f"{100 * run.folder.rows()[0]['valid/error']:.4g}%"
    expect(page.locator("#overlay .readout")).to_contain_text(f"Epoch 1{first_error}")
    tab_to(row(page, run).get_by_role("checkbox"))
    keys.press("Space")
    keys.press("Tab")  # the list was drawn again, and the focus is still in this row
    keys.press("Enter")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    keys.press("Escape")
    expect(page).to_have_url(re.compile(f"#filter=halfway&ticked={run.id}$"))
    expect(row(page, run).get_by_role("link")).to_be_focused()


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (768, "light")])
def test_every_view_fits_a_narrow_screen(visit, store, width, scheme):
    run, page = named(store, NAME), visit(store, width=width, color_scheme=scheme)
    for cell in row(page, named(store, "going")).locator("> *").all()[:4]:  # up to the error
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= width
    ticked = ",".join(run.id for run in store.runs()[:6])
    views = [f"sweep={sweep.name}" for sweep in saved_sweeps(store)]
    for address in ("group=1", *views, f"ticked={ticked}&compare=1", f"run={run.id}"):
        page.goto(f"{page.url.partition('#')[0]}#{address}")
        expect(
            page.locator("dialog .chart" if "&" in address or "run" in address else ".chart").first
        ).to_be_visible()
        assert fits(page), address
    filters = "all => [...new Set(all.map(element => getComputedStyle(element).filter))]"
    assert page.locator("dialog, dialog *").evaluate_all(filters) == ["none"]  # none is inverted


def test_a_long_list_is_shown_and_loaded_a_little_at_a_time(visit):
    runs = {f"r{n:03}": {"seed": n, "valid_error": n / 1000} for n in range(200)}
    write_report(store := write_runs("outputs", runs), {})
    page, loaded = visit(store, "sort=-valid_error"), []
    page.on("request", lambda request: loaded.append(request.url))
    page.reload()
    assert ids(page) == sorted(runs, reverse=True)[:50]
    expect(page.locator("#overlay")).to_contain_text("There is no valid/error")
    assert len([url for url in loaded if "/explorer/" in url]) == 2  # the index, and 25 runs
    page.get_by_role("button", name="Show more").click()
    assert len(ids(page)) == 150

    files = set((store.root / "report/explorer").iterdir())
    shutil.rmtree(store.folder("r199").path)
    write_report(store, {})
    assert len(files ^ set((store.root / "report/explorer").iterdir())) == 2  # one file is replaced


def test_a_served_page_follows_a_job_and_keeps_the_readers_place(visit):
    runs = {f"r{n:02}": {"seed": n} for n in range(40)} | {"job": {"status": "interrupted"}}
    folder = (store := write_runs("outputs", runs)).folder("job")
    folder.write_rows([epoch(1), epoch(2)])
    with served(store) as server:
        with folder.locked():
            page = visit(server, f"filter={quote('seed<30')}&ticked=job")
            expect(page.locator("#live")).to_have_text("Live")
            box = page.locator("tr[data-run=r25] input")
            box.focus()
            place = page.evaluate("scrollY")
            append(folder.metrics, as_lines([epoch(3, 0.25)]))
            expect(page.locator("tr[data-run=job]")).to_contain_text("holdout, epoch 3")
            expect(page.locator("#overlay polyline")).to_have_attribute(
                "points", re.compile(r"^\S+ \S+ \S+$")
            )
            expect(box).to_be_focused()
            assert page.evaluate("scrollY") == place > 0
            assert page.input_value("#filter") == "seed<30"

            page.locator("tr[data-run=job] a").click()
            sheet = page.locator("dialog")
            expect(sheet).to_contain_text("To repeat it")
            sheet.evaluate("sheet => sheet.scrollTo(0, 300)")
            folder.write_result({"status": "completed", "valid_error": 0.25, "test_error": 0.375})
        expect(sheet).to_contain_text("37.50%")
        assert sheet.evaluate("sheet => sheet.scrollTop") == pytest.approx(300, abs=40)
        page.close()
