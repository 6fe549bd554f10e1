"""Each CSV option on the command line, as a flag and through -O."""

import datetime as dt
from pathlib import Path

import pytest

import colonnade as cn
from colonnade.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("content", "flag", "option", "expected"),
    [
        ("p\n3,5\n4,5\n", "--delimiter ;", "delimiter=;", {"p": [3.5, 4.5]}),
        ("a,b\tc\nx,y\t2\n", r"--delimiter \t", r"delimiter=\t", {"a,b": ["x,y"], "c": [2]}),
        ("a;b\n1;2.750\n", "--decimal ,", "decimal=,", {"a": [1], "b": [2750]}),
        ("d\n03/08/2021\n", "--dayfirst", "dayfirst=true", {"d": [dt.date(2021, 8, 3)]}),
        ("d\n03/08/2021\n", "--no-dayfirst", "dayfirst=false", {"d": [dt.date(2021, 3, 8)]}),
        ("4,5\n8,3\n", "--header", "header=true", {"4": [8], "5": [3]}),
        ("4,5\n8,3\n", "--no-header", "header=false", {"column_1": [4, 8], "column_2": [5, 3]}),
        ("x,y\na,b\n1,2\n", "--skip-rows 1", "skip_rows=1", {"a": [1], "b": [2]}),
        ("a,b\n,\n1,2\n", "--no-skip-empty-rows", "skip_empty_rows=false", {"a": [None, 1], "b": [None, 2]}),
        ("a\n-9\n?\n1\n", "--null-values=-9,?", "null_values=-9,?", {"a": [None, None, 1]}),
        *(
            (f"a\n{word}\nx\n", f"--null-values={word}", f"null_values={word}", {"a": [None, "x"]})
            for word in ("-9.90", "1e30", "NaN", "null", "None")
        ),
        ("a\nÅs\n", "--encoding cp1252", "encoding=cp1252", {"a": ["Ås"]}),
    ],
)
def test_import_options(content, flag, option, expected):
    Path("in.csv").write_bytes(content.encode("cp1252"))
    for output, arguments in ("flag.cln", flag.split()), ("option.cln", ["-O", option]):
        assert main(["convert", "in.csv", "-o", output, *arguments]) == 0
        assert cn.open(output).arrow().to_pydict() == expected


@pytest.mark.parametrize("arguments", ["--dtype a=string", "--dtypes a=string"])
def test_dtypes(arguments):
    Path("in.csv").write_text("a\n1.50\n")
    assert main(["convert", "in.csv", *arguments.split()]) == 0
    assert cn.open("in.cln").arrow().to_pydict() == {"a": ["1.50"]}


@pytest.mark.parametrize("arguments", ["--formulas escape --delimiter ;", "-O formulas=escape -O delimiter=;"])
def test_export_options(capsys, arguments):
    cn.store({"a": ["=B2"], "b": [1]}, "in.cln")
    assert main(["convert", "in.cln", "-o", "out.csv"]) == 1
    assert "--formulas" in capsys.readouterr().err
    assert main(["convert", "in.cln", "-o", "out.csv", *arguments.split()]) == 0
    assert Path("out.csv").read_text() == 'a;b\n"\'=B2";1\n'


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        (b"d\n03/08/2021\n", "dayfirst"),
        (b"a;b\n1;2.750\n", "decimal"),
        (b"4,5\n8,3\n", "header"),
        (b"a\n\xe9\n", "encoding"),
    ],
)
def test_an_error_names_the_flag(capsys, content, flag):
    Path("in.csv").write_bytes(content)
    assert main(["convert", "in.csv"]) == 1
    message = capsys.readouterr().err
    assert f"--{flag}" in message
    assert f"{flag}=" not in message
