"""The bar that shows data being read."""

import io
import sys

import pytest

from repro.data.progress import with_progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_bar_is_drawn_only_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    assert list(with_progress("abc", "[/name]", 3)) == list("abc")
    assert "[/name]" in stream.getvalue() if is_terminal else stream.getvalue() == ""
