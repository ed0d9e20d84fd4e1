"""Softmax and attention problems, and attention in float64 by SciPy."""

import numpy as np
from scipy import special

import dse


def softmax(interface="memory", device="kv260", spec=None, **workload):
    spec = {"interface": interface, "workload": workload, **(spec or {})}
    return dse.Problem(kernel="softmax", device=device, **spec)


def attention(heads, tokens, head_dim, device="kv260", spec=None, **workload):
    workload |= {"heads": heads, "tokens": tokens, "head_dim": head_dim}
    return dse.Problem(kernel="attention", device=device, workload=workload, **(spec or {}))


def exact(q, k, v=None):
    scores = special.softmax(np.einsum("htd,hsd->hts", q, k) / np.sqrt(q.shape[-1]), axis=-1)
    return scores if v is None else np.einsum("hts,hsd->htd", scores, v)
