"""Which pages and files a report has, and when they are written again."""

import json
import re
import shutil
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from helpers import ROOT
from report_folders import copy_published, save_copy
from stored_runs import epoch, write_runs

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.report import write
from repro.report.write import ReportWriter, write_report
from repro.runs.store import Store
from repro.studies.plan import saved_plans

REPORT = Path("outputs/report")


@pytest.fixture(scope="module")
def known():
    return {name: load_study(Composer(), name) for name in ("table2", "figure4", "table5")}


@pytest.fixture
def store():
    store = Store("outputs")
    copy_published(store, "table2", "figure4")
    return store


@pytest.fixture
def written(monkeypatch):
    """The names of the studies whose pages were written."""
    names, write_study = [], write.write_study

    def counted(site, store, findings, apart):
        names.append(findings.plan.name)
        return write_study(site, store, findings, apart)

    monkeypatch.setattr(write, "write_study", counted)
    return names


def files(folder=REPORT):
    return {path.relative_to(folder).as_posix() for path in folder.glob("*/**/[!.]*.*")}


def assert_every_link_leads_somewhere(folder):
    pages = {page.resolve(): page.read_text("utf-8") for page in folder.rglob("*.html")}
    for page, text in pages.items():
        markup = re.sub(r"<script>.*?</script>", "", text, flags=re.DOTALL)
        for address in re.findall(r' (?:href|src)="(?!https:|data:)([^"]*)"', markup):
            path, _, anchor = unescape(address).partition("#")
            target = (page.parent / unquote(path)).resolve() if path else page
            assert target.is_file() and target.is_relative_to(folder.resolve()), (page, address)
            if anchor and "=" not in anchor and anchor != "all":
                assert f'id="{unquote(anchor)}"' in unescape(pages[target]), (page, address)


def test_only_studies_that_were_run_have_files(store, known):
    (REPORT / "tables").mkdir(parents=True)
    for name in ("table5.tex", "my_notes.md"):  # the first is from an earlier release
        (REPORT / "tables" / name).touch()
    write_report(store, known)
    assert {name for name in files() if "table2" in name} == {
        "studies/table2.html",
        "gallery/table2_curves.html",
        *(f"tables/table2.{kind}" for kind in ("md", "tex", "csv")),
        *(f"figures/table2_curves.{kind}" for kind in ("png", "pdf", "csv")),
    }
    assert not [name for name in files() if "table5" in name]
    claims = {claim["id"]: claim for claim in json.loads((REPORT / "claims.json").read_bytes())}
    assert claims["table5"]["verdict"] == "not_run"

    store.record("studies", "figure4").unlink()
    write_report(store, {})
    assert not [name for name in files() if "figure4" in name]
    assert {"tables/my_notes.md", "studies/table2.html"} <= files()


def test_every_link_leads_to_a_file_and_an_anchor(store, known):
    copy_published(store.published, "table2")
    save_copy(store, "figure4", "odd #1 & 100%?")
    write_report(store, known)
    assert "studies/odd #1 & 100%?.html" in files()
    assert_every_link_leads_somewhere(REPORT)


def test_two_studies_may_give_their_figures_one_name(store):
    figure = saved_plans(store)["figure4"].study.figures["figure4"].dump()
    other_seed = figure | {"panels": [figure["panels"][0] | {"seed": 1}]}
    save_copy(store, "figure4", "mine", figures={"figure4": other_seed})
    write_report(store, {})
    shown = [
        (REPORT / "studies" / re.search(r'<img src="([^"]*)"', page)[1]).read_bytes()
        for page in ((REPORT / f"studies/{n}.html").read_text("utf-8") for n in ("figure4", "mine"))
    ]
    assert shown[0] != shown[1]


def test_a_writer_redoes_only_the_studies_that_changed(store, known, written):
    writer = ReportWriter(store, known)
    before = writer.write().studies
    times = {name: (REPORT / name).stat().st_mtime_ns for name in files()}
    written.clear()
    assert writer.write(explorer=False).studies["table2"] is before["table2"] and written == []
    assert times == {name: (REPORT / name).stat().st_mtime_ns for name in files()}

    run = before["table2"].judgements[0].runs[0]
    run.folder.forget_result()
    with run.folder.locked():
        writer.write(explorer=False)
        assert "1 running" in (REPORT / "studies/table2.html").read_text("utf-8")
    writer.write(explorer=False)  # the process has died, which changes no file
    assert "1 interrupted" in (REPORT / "studies/table2.html").read_text("utf-8")
    assert written == ["table2", "table2"]


def test_the_published_report_is_written_again_only_if_it_is_stale(known, written):
    store = Store("outputs")
    copy_published(store.published, "table2")

    def rewrites():
        written.clear()
        write_report(store, known)
        assert "0.45%" in (REPORT / "index.html").read_text("utf-8")
        return written == ["table2"]

    assert rewrites() and not rewrites()
    (REPORT / "published/tables/table2.tex").unlink()
    assert rewrites() and (REPORT / "published/tables/table2.tex").exists()
    next(REPORT.glob("published/.stamp-*")).write_text("")  # as an earlier release left it
    assert rewrites()
    shutil.rmtree(store.published.runs()[0].folder.path)
    assert rewrites() and not rewrites()


def test_the_overview_leads_with_the_users_latest_run(known):
    store = write_runs("outputs", {"a": {"test_error": 0.0321}})
    store.folder("a").write_rows([epoch(1), epoch(2, 0.25)])
    copy_published(store.published, "table2")
    write_report(store, known)
    page = (REPORT / "index.html").read_text("utf-8")
    assert page.index("3.21%") < page.index('class="curve"') < page.index("0.45%")
    assert not (REPORT / "studies").exists()


def test_the_workflow_publishes_a_site_that_stands_alone(repro):
    store = Store("outputs").published
    copy_published(store, "table2")
    shutil.copy(ROOT / "outputs/published/claims.json", store.root)
    jobs = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_bytes())["jobs"]
    *_, build, upload = jobs["build"]["steps"]
    repro(*build["run"].split()[1:])
    site = Path(upload["with"]["path"])
    assert "Your report" not in (site / "index.html").read_text("utf-8")
    assert_every_link_leads_somewhere(site)
