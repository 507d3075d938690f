import csv
import io

from repro.report.formats import Table, to_csv

TABLE = Table("T", ["name"], [["[a]|b_ <i> 5% & $x^2$ \\input{y}\n\x1b[2J"]])


def test_text_stays_text_in_latex():
    expected = r"{[}a]\textbar{}b\_ \textless{}i\textgreater{} 5\% \& "
    expected += r"\$x\textasciicircum{}2\$ \textbackslash{}input\{y\} "
    assert expected in TABLE.latex()


def test_text_stays_text_in_markdown_and_on_a_terminal():
    assert r"| \[a\]\|b\_ \<i\> 5% \& \$x^2\$ \\input{y} " in TABLE.markdown()
    assert TABLE.text().endswith(r"\input{y}\n\x1b[2J")


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    text = to_csv(["a"], [["=1+1", "@x", "-2+3", 'a,"b"\nc', -2.5, None]])
    assert list(csv.reader(io.StringIO(text)))[1] == [
        "'=1+1",
        "'@x",
        "'-2+3",
        'a,"b"\nc',
        "-2.5",
        "",
    ]


def test_csv_escapes_control_characters_and_keeps_line_breaks():
    assert to_csv(["a"], [["x\x1b[2Jé"], ["one\ntwo"]]) == 'a\nx\\x1b[2Jé\n"one\ntwo"\n'
