"""What needs a process of its own: which libraries are loaded, and forking."""

import subprocess
import sys


def run(script, folder, absent=()):
    hide = f"import sys; sys.modules.update(dict.fromkeys({absent!r}))\n"
    return subprocess.check_output([sys.executable, "-c", hide + script], cwd=folder, text=True).splitlines()


def test_importing_loads_no_library(tmp_path):
    script = "import colonnade.cli; print(sorted({'numpy', 'pandas', 'pyarrow', 'tqdm'} & set(sys.modules)))"
    assert run(script, tmp_path) == ["[]"]


def test_numpy_needs_nothing_else(tmp_path):
    script = """
import numpy as np, colonnade as cn
table = cn.store({"n": np.arange(2), "u": np.array(["a", "b"]), "s": ["c", None]}, "t.cln")
print([values.tolist() for values in cn.store(table, "copy.cln").dict().values()], cn.info("t.cln").num_rows)
for call in table.arrow, table.frame:
    try:
        call()
    except cn.MissingDependencyError as error:
        print(error)
"""
    assert run(script, tmp_path, absent=("pyarrow", "pandas")) == [
        "[[0, 1], ['a', 'b'], ['c', None]] 2",
        "arrow() needs pyarrow: pip install pyarrow",
        "frame() needs pandas: pip install pandas",
    ]


def test_a_table_is_readable_after_fork(tmp_path):
    script = """
import os, signal, numpy as np, colonnade as cn
cn.set_threads(2)
table = cn.store({"x": np.arange(500_000)}, "t.cln")
table.dict()
if os.fork() == 0:
    signal.alarm(20)
    print(table["x"].array()[-1], flush=True)
    os._exit(0)
os.wait()
"""
    assert run(script, tmp_path) == ["499999"]


def test_pandas_needs_no_pyarrow(tmp_path):
    script = """
import pandas as pd, colonnade as cn
frame = pd.DataFrame({"s": ["a", None], "c": pd.Categorical(["x", "y"]), "n": pd.array([1, None])}, ["p", "q"])
print(cn.store(frame, "t.cln").frame().equals(frame))
"""
    assert run(script, tmp_path, absent=("pyarrow",)) == ["True"]
