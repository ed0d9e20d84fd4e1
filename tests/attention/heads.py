"""Random softmax and attention designs, and attention in float64 by SciPy."""

import numpy as np
from helpers import log_uniform, random_memory
from scipy import special

import dse

EXPS = ("taylor", "base2", "table", "ibert", "shiftmax")
NORMALIZERS = ("none", "max", "online")
DEVICES = ("alveo-u50", "ecp5-85f", "pynq-z2")


def softmax(interface="memory", device="kv260", spec=None, **workload):
    spec = {"interface": interface, "workload": workload, **(spec or {})}
    return dse.Problem(kernel="softmax", device=device, **spec)


def attention(heads, tokens, head_dim, device="kv260", spec=None, **workload):
    workload |= {"heads": heads, "tokens": tokens, "head_dim": head_dim}
    return dse.Problem(kernel="attention", device=device, workload=workload, **(spec or {}))


def exact(q, k, v=None):
    scores = special.softmax(np.einsum("htd,hsd->hts", q, k) / np.sqrt(q.shape[-1]), axis=-1)
    return scores if v is None else np.einsum("hts,hsd->htd", scores, v)


def _unit(rng, seed):
    """Fifteen seeds in a row cover each exponential under each normaliser."""
    return {
        "exp": EXPS[seed % 5],
        "normalize": NORMALIZERS[seed % 3],
        "degree": rng.integers(1, 6),
        "table_bits": rng.integers(1, 9),
        "lanes": log_uniform(rng, 1, 7),
        "partial_sums": rng.choice([1, 1, 2, 3, 8]),
        "in_bits": rng.integers(6, 21),
        "out_bits": rng.integers(4, 17),
        "bus_bits": 32 << rng.integers(2),
    }


def random_softmax(seed):
    rng = np.random.default_rng(seed)
    sizes = {"rows": log_uniform(rng, 1, 60), "length": log_uniform(rng, 1, 250)}
    spec = {"memory": random_memory(rng)}
    problem = softmax(("stream", "memory")[seed % 2], rng.choice(DEVICES), spec, **sizes)
    return problem.design(**_unit(rng, seed))


def random_attention(seed):
    rng = np.random.default_rng(seed)
    sizes = log_uniform(rng, 1, 7), log_uniform(rng, 1, 60), log_uniform(rng, 1, 40)
    spec = {"memory": random_memory(rng)}
    problem = attention(
        *sizes, rng.choice(DEVICES), spec, output=("context", "scores")[seed % 4 == 3]
    )
    array = {"rows": log_uniform(rng, 1, 9), "cols": log_uniform(rng, 1, 6)}
    bits = {"qk_bits": rng.integers(6, 17), "v_bits": rng.integers(6, 17)}
    return problem.design(
        head_par=min(rng.integers(1, 3), sizes[0]), **array, **bits, **_unit(rng, seed)
    )
