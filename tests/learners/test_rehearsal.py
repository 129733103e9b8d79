"""The second process that compiles a tree's other kernels."""

from rulelearn.engine import compiling
from rulelearn.learners.options import Options
from rulelearn.learners.rehearsal import plan_rehearsal
from rulelearn.learners.trees.grower import grow_nodes


def test_a_rehearsal_caches_every_kernel_but_the_grower(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "sidelines", {})
    monkeypatch.setattr(Options, "cores", 2)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    plan_rehearsal(Options(method="c45", simplify=True))
    with compiling.sidelines[grow_nodes.plain]():
        pass
    cached = {path.name.split("-")[0].split(".")[1] for path in tmp_path.rglob("*.nbi")}
    assert cached == {"_raise_prices", "_prune", "_lay_out", "_walk", "_tidy", "sweep"}


def test_one_thread_starts_no_process(monkeypatch):
    monkeypatch.setattr(compiling, "sidelines", {grow_nodes.plain: object()})
    plan_rehearsal(Options(method="c45", threads=1))
    assert compiling.sidelines == {}
