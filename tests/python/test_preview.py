"""Previews, and `colonnade head`."""

import numpy as np
import pyarrow as pa
import pytest
from test_arrow import every_type

import colonnade as cn
from colonnade import _preview
from colonnade.cli import main


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def words(text):
    return [line.split() for line in text.splitlines()]


def test_first_and_last_rows(stored):
    table = stored({"n": np.arange(100_000) * 2})
    rows = [[str(row), str(2 * row)] for row in (*range(5), *range(99_995, 100_000))]
    assert words(_preview.text(table._core, "T")) == [["T"], ["n"], ["int64"], *rows[:5], ["...", "..."], *rows[5:]]
    assert "199998" in repr(table)
    assert "<td>199998</td>" in table._repr_html_()


def test_wide_tables_and_long_cells_are_cut(path):
    table = cn.store({"long": ["x" * 10**6], "list": [np.arange(10**5)], **{f"c{i}": [i] for i in range(2000)}}, path)
    text = _preview.text(table._core, "T")
    assert max(map(len, text.splitlines())) <= 100
    assert text.endswith(f"and {2002 - len(words(text)[1]):,} more columns")
    assert "xxx...  [0, 1, 2," in text
    assert len(_preview.html(table._core, "T")) < 1500


def test_names_cells_and_titles_are_escaped(path):
    odd = "<b>\x1b[2J\n\u202e"
    core = cn.store({odd: [odd], "s": [{odd: 1}]}, path)._core
    text, html = _preview.text(core, odd), _preview.html(core, odd)
    assert text.count(r"<b>\x1b[2J\n\u202e") == html.count(r"&lt;b&gt;\x1b[2J\n\u202e") == 5
    assert text.replace("\n", "").isprintable()
    assert html.isprintable()
    assert "<b>" not in html


def test_every_type_is_shown(path):
    table = cn.store(every_type(1), path)
    for name in table:
        text = _preview.text(table[[name]]._core, "T")
        assert "cannot be read" not in text
        assert len(text.splitlines()) == 8


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (pa.array([1], pa.timestamp("ns", "Asia/Kolkata")), "1970-01-01 05:30:00.000000001+05:30"),
        (pa.array([0], pa.timestamp("s", "Mars/Olympus")), "1970-01-01 00:00:00Z"),
        (pa.array([10**12], pa.timestamp("s", "UTC")), "33658-09-27 01:46:40Z"),
        (pa.array([61], pa.time32("s")), "00:01:01"),
        (np.array([0.1], "f4"), "0.1"),
        ([{"a": ["x", None], "b": {1: b"\0"}}], r"{a: ['x', null], b: {1: b'\x00'}}"),
        (["null"], "'null'"),
        ([1j], "1j"),
    ],
)
def test_spellings(path, values, shown):
    assert _preview.listing(cn.store({"x": values}, path)._core).splitlines()[2].strip() == shown


def test_damage_is_shown_by_a_preview_and_fails_head(path, capsys):
    noise = np.random.default_rng(0).random(9)
    cn.store({"bad": noise, "good": np.arange(9) + 770}, path, compression="none").close()
    path.write_bytes(path.read_bytes().replace(noise[4].tobytes(), bytes(8)))
    table = cn.open(path)
    for preview in _preview.text, _preview.html:
        assert "778" in preview(table._core, "T")
        assert "cannot be read" in preview(table._core, "T")
    assert main(["head", str(path)]) == 1
    assert "'bad'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--columns", "n"], [["n"], ["int64"], *([str(n)] for n in range(10))]),
        (["-n", "0"], [["n", "a,b", "s"], ["int64", "int64", "string"]]),
        (["-n", "1", "--columns", "s, n"], [["s", "n"], ["string", "int64"], ["x", "0"]]),
        (["-n", "9" * 30, "--columns", "a,b", "--where", "n > 27"], [["a,b"], ["int64"], ["128"], ["129"]]),
    ],
)
def test_head(path, capsys, options, expected):
    cn.store({"n": range(30), "a,b": range(100, 130), "s": ["x"] * 30}, path)
    assert main(["head", str(path), *options]) == 0
    assert words(capsys.readouterr().out) == expected


def test_head_failures(path, capsys):
    cn.store({"n": [1]}, path)
    for options in ["--columns", "absent"], ["--where", "absent > 1"], ["--where", "n >"]:
        assert main(["head", str(path), *options]) == 1
        assert len(capsys.readouterr().err.splitlines()) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["head", str(path), "-n", "-1"])
