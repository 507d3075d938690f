"""The report's overview, claims, studies and figures, in a real browser and from file://."""

import io
import re

import pytest
from PIL import Image, ImageStat
from report_folders import copy_published, save_copy
from stored_runs import epoch, write_runs

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.report.labels import MEANINGS
from repro.report.write import write_report
from repro.studies.plan import saved_plans
from repro.studies.sweep import Point, Sweep

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)> & " + "long" * 30
PAGES = (
    "index.html", "claims.html", "studies/odd %231.html", "published/index.html",
    "published/studies/table1.html", "published/studies/table3.html",
    "published/gallery/figure4.html",
)  # fmt: skip


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    runs = {
        "done": {"name": MARKUP},
        "blown": {"blew_up": True},
        "busy": {"status": "interrupted"},
        **{status: {"status": status} for status in ("interrupted", "diverged", "failed")},
    }
    store = write_runs(tmp_path_factory.mktemp("outputs"), runs)
    store.folder("busy").write_rows([epoch(1), epoch(2, 0.25)])
    for name, stage in (("sweep-1", None), ("search-1", 1)):
        points = [Point(id=i, values={"seed": n}, stage=stage) for n, i in enumerate(runs)]
        Sweep(name=name, command="repro", points=points).save(store)
    copy_published(store.published, "table1", "table3", "figure4")
    copy_published(store, "table2")
    claims = [c.dump() | {"text": MARKUP} for c in saved_plans(store)["table2"].study.claims]
    save_copy(store, "table2", "odd #1", title=MARKUP, about=MARKUP, claims=claims)
    known = {f"table{n}": load_study(Composer(), f"table{n}") for n in range(1, 6)}
    with store.folder("busy").locked():
        return write_report(store, known)


@pytest.fixture(scope="module")
def browser(needs):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs("chromium"))


@pytest.fixture
def visit(browser, report):
    """Open an address of the report. No page may complain, or ask for anything outside it."""
    page, top = browser.new_page(), report.page.parent.as_uri()
    trouble, requests = [], []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("request", lambda request: requests.append(request.url))

    def go(address, width=1280, height=720, scheme="light"):
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        page.goto(f"{top}/{address}")
        return page

    yield go
    page.close()
    assert trouble == [] and all(url.startswith((top, "blob:")) for url in requests)


def bottom(locator):
    return locator.evaluate("element => element.getBoundingClientRect().bottom")


def test_the_first_screen_has_the_six_entries_and_what_the_labels_mean(visit):
    page = visit("published/index.html")
    rows = page.locator(".headline tbody tr").all_inner_texts()
    assert len(rows) == 6
    assert re.search(r"0\.94%\s+\d\.\d\d%.*within tolerance", rows[0], re.DOTALL)
    assert re.findall(r"[\d.]+%", rows[2]) == ["11.68%"] and "at the paper's budget" in rows[2]
    assert page.locator(".key dd").all_inner_texts() == list(MEANINGS.values())
    assert bottom(page.locator(".key")) <= 720
    assert page.locator("#figures img").count() == 3
    assert bottom(visit("published/index.html", 390, 844).locator(".headline")) <= 844


def test_a_users_overview_has_their_own_work_and_leads_to_the_projects(visit):
    page = visit("index.html")
    assert re.search(r"Running now.*busy", page.inner_text("#latest"), re.DOTALL)
    statuses = set(page.locator(".recent .badge").all_inner_texts())
    assert statuses == {"completed", "blew up", "interrupted", "diverged", "failed"}
    for text in ("Sweep over seed", "Search over seed"):
        assert page.get_by_role("link", name=text).is_visible()
    assert MARKUP in page.inner_text(".recent") and MARKUP in page.inner_text("#studies")
    page.get_by_role("link", name="Published results", exact=True).click()
    page.wait_for_url("**/published/index.html")


@pytest.mark.parametrize("width", [390, 768, 1280])
def test_no_page_is_too_wide_and_no_verdict_is_cut_off(visit, width):
    outside = """badges => badges.filter((badge) => {
        const [own, card] = [badge, badge.closest(".card")].map((e) => e.getBoundingClientRect());
        return !own.width || own.left < card.left || own.right > card.right;
    }).length"""
    for address in PAGES:
        page = visit(address, width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        badges = page.locator(".verdict .badge")
        assert badges.count() and badges.evaluate_all(outside) == 0, address


def test_dark_mode_darkens_a_chart_and_leaves_a_picture_alone(visit):
    def shown(name, scheme):
        page = visit(f"published/gallery/{name}.html", scheme=scheme)
        return Image.open(io.BytesIO(page.locator("figure img").screenshot())).convert("L")

    assert shown("figure4", "dark").tobytes() == shown("figure4", "light").tobytes()
    assert ImageStat.Stat(shown("table1_curves", "dark")).mean[0] < 64


def test_a_rivals_number_is_not_the_papers_and_a_hint_says_which_way_it_points(visit):
    text = visit("published/studies/table1.html", 390).locator("#claim-table1_rival")
    assert text.locator('[data-label="Rival"]').inner_text().startswith("1.05%")
    assert text.locator('[data-label="Paper"]').count() == 0
    page = visit("published/studies/table3.html")
    assert "not run at the paper's budget" in page.inner_text(".notice")
    assert "points against the paper" in page.inner_text("#claim-table3 .verdict")


def test_the_keyboard_leads_from_the_overview_to_a_claims_runs_and_back(visit, report):
    page = visit("published/index.html")
    for key in ("Tab", "Enter", "Tab", "Tab", "Enter"):  # skip the bar, and pass the paper's link
        page.keyboard.press(key)
    page.wait_for_url("**/studies/table1.html")
    page.locator("#claim-table1").get_by_role("link", name="5 runs").press("Enter")
    page.wait_for_url("**/runs.html#*")
    page.wait_for_function("document.querySelectorAll('#listing tbody tr').length === 5")
    page.go_back()
    assert page.inner_text("h1").startswith("Table 1")


def test_tables_and_figures_download(visit, report):
    page, folder = visit("published/studies/table1.html"), report.published_page.parent
    links = page.locator(".downloads a")
    assert links.all_inner_texts() == ["LaTeX", "CSV", "Markdown", "PNG", "PDF", "CSV"]
    for link, kind in zip(links.all()[:3], ("tex", "csv", "md"), strict=True):
        with page.expect_download() as download:
            link.click()
        assert download.value.suggested_filename == f"table1.{kind}"
        assert download.value.path().read_bytes() == (folder / f"tables/table1.{kind}").read_bytes()
    assert links.evaluate_all("links => links.slice(3).map((link) => link.href)") == [
        (folder / f"figures/table1_curves.{kind}").as_uri() for kind in ("png", "pdf", "csv")
    ]


def test_a_studys_command_is_copied(visit):
    page = visit("published/studies/table1.html")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "repro study table1"


def test_a_count_leads_to_its_claims_and_the_choice_survives_a_reload(visit):
    page = visit("published/index.html")
    count = page.locator(".tally a", has_text="indicative")
    expected = int(re.search(r"\d+", count.inner_text())[0])
    count.click()
    page.wait_for_url("**/claims.html#*")
    page.reload()
    rows = page.locator("tr[data-source]:visible")
    assert rows.count() == expected and all("indicative" in row for row in rows.all_inner_texts())
    page.get_by_role("link", name="Show all claims").click()
    page.locator("#study-table5").wait_for()


def test_links_to_the_sections_of_the_single_page_still_lead_somewhere(visit):
    for anchor, address in (
        ("study-1", "studies/table2.html"),
        ("study-4", "claims.html#study-table5"),
        ("runs", "runs.html*"),
    ):
        visit(f"index.html#{anchor}").wait_for_url(f"**/{address}")
    page = visit("index.html")
    assert [page.locator(f"#{n}").count() for n in ("scoreboard", "published", "studies")] == [
        1
    ] * 3
