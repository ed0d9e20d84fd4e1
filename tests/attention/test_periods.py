import numpy as np
import pytest
from heads import attention
from helpers import log_uniform, random_memory

from dse.kernels.attention import periods, sim
from dse.kernels.softmax.workload import NORMALIZERS


@pytest.mark.parametrize("output", ["context", "scores"])
def test_skipping_what_repeats_changes_no_figure(output, monkeypatch):
    monkeypatch.setattr(sim, "_WORTH_SKIPPING", 0)
    made = []
    monkeypatch.setattr(sim, "Periods", lambda *a: made.append(periods.Periods(*a)) or made[-1])
    rng = np.random.default_rng(0)
    for _ in range(8):
        sizes = log_uniform(rng, 3, 30), log_uniform(rng, 4, 90), log_uniform(rng, 1, 70)
        problem = attention(*sizes, "alveo-u50", {"memory": random_memory(rng)}, output=output)
        for _ in range(10):
            array = {name: log_uniform(rng, 1, 10) for name in ("rows", "cols", "lanes")}
            unit = {"normalize": rng.choice(NORMALIZERS), "head_par": rng.integers(1, 4)}
            g = problem.task.kernel.geometry(problem.design(**array, **unit).params)
            assert sim.timing(g, *sizes[:2])[:2] == sim.timing(g, *sizes[:2], skip=False)[:2]
    assert sum(each.cycles > 0 for each in made) > 20
