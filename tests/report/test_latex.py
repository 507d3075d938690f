"""Tables can be pasted into an `article`: they compile with pdflatex, and fit its page."""

import re
import subprocess
from pathlib import Path

import pytest
import results

from repro.compose.composer import Composer
from repro.compose.study_files import load_studies
from repro.report.formats import Table
from repro.report.tables import scoreboard, tables_of
from repro.report.write import findings_in

AWKWARD = [
    r"[a] *b* 5% & $x^2$ #1 {y} ~ \input{z} \\ \par",
    'a_b <i> | "quoted" ?` -- --- -3',
    "α ≤ 0.1 ± 2×10⁻³, ‖w‖₂ − 1 → ∞ … “so” – naïve Łódź ő ç",
    "最大值 сеть 🙂 ǫ ệ\N{ZERO WIDTH SPACE}",
    "two\n\nparagraphs\tand\x1b[2J",
    "architecture.layers.0.init.range=" + "W" * 60,
    "",
]


def awkward_tables():
    words = " ".join(AWKWARD)
    cell = "12.34% (10.00% to 14.68%)"
    return [
        *(
            Table(text, [text, "n"], [[text, text]], [text], name=f"{n}{text}", numeric=[1])
            for n, text in enumerate(AWKWARD)
        ),
        Table("Every column", AWKWARD, [AWKWARD, AWKWARD[::-1]], [words] * 30, name="every"),
        Table("Wide", ["Model", *"ABCDEFGHIJKLMNOP"], [["A net", *[cell] * 16]] * 4, name="wide"),
        Table("Long", ["Seed", "Text"], [[str(n), "word " * (n % 40)] for n in range(150)]),
        Table("Empty", ["Claim", "Verdict"], [], name="empty"),
    ]


@pytest.fixture(scope="module")
def published_tables():
    studies = list(findings_in(results.published(), load_studies(Composer())).values())
    return [*(t for findings in studies for t in tables_of(findings).values()), scoreboard(studies)]


@pytest.mark.slow
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_every_table_compiles_and_fits_the_page(published_tables, needs, size):
    tables = [*published_tables, *awkward_tables()]
    body = "\\clearpage\n".join(table.latex() for table in tables)
    preamble = rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}"
    Path("all.tex").write_text(f"{preamble}\\begin{{document}}\n{body}\\end{{document}}\n", "utf-8")
    command = [needs("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, capture_output=True, check=False)
    log = Path("all.log").read_text("latin-1")
    assert re.findall(r"^(?:!|Overfull|Missing character|.*Float too large).*", log, re.M) == []
    assert done.returncode == 0

    numbers = re.findall(
        r"\\newlabel\{(tab:[^}]+)\}\{\{(\d+)\}", Path("all.aux").read_text("ascii")
    )
    assert [int(number) for _, number in numbers] == list(range(1, len(tables) + 1))
    assert len(dict(numbers)) == len(tables)


def test_the_papers_tables_stay_in_one_piece_under_a_short_caption(published_tables):
    texts = {table.name: table.latex() for table in published_tables}
    assert "\\caption{Permutation-invariant MNIST}\n\\label{tab:table1}" in texts["table1"]
    assert r"\caption{Depth (the paper's Figure 9)}" in texts["figure9"]
    assert [texts[f"table{n}"].count(r"\begin{tabular}") for n in range(1, 6)] == [1] * 5
    assert [name for name, t in texts.items() if re.search(r"\\caption\{Table \d", t)] == []


def test_a_table_that_is_split_loses_no_cell():
    rows = [[f"row{r}", *(f"cell{r}x{c}." for c in range(14))] for r in range(70)]
    text = Table("T", [f"h{c}" for c in range(15)], rows).latex()
    assert text.count(r"\begin{table}") > 2 and text.count(r"\label") == 1
    assert [cell for row in rows for cell in row[1:] if text.count(cell) != 1] == []


def test_symbols_become_commands_and_other_scripts_are_kept_for_xelatex():
    text = Table("T", ["h"], [["-1 a-1 é α 10² 値"]]).latex()
    assert r"$-$1 a-1 \'{e} $\alpha$ 10\textsuperscript{2} " in text
    assert r"\ifdefined\Umathchar 値\else{[}U+5024]\fi" in text
