"""Small seeded random designs of the FPGA kernels, on data of their own. They aim at corners."""

import numpy as np
from helpers import log_uniform, random_memory

import dse
from dse.core.devices import devices
from dse.core.formats import Format

KERNELS = ("gemm", "stencil", "softmax", "attention")
DEVICES = ("alveo-u50", "ecp5-85f", "pynq-z2", "ice40-up5k", "kv260")
BOUNDARIES = ("periodic", "reflect", "edge", {"constant": 1}, "valid", "causal")
EXPS = ("taylor", "base2", "table", "ibert", "shiftmax")
INTERFACES = ("stream", "memory", "stream", "memory", "skeleton", "memory")
# With the type of the results, for when they feed the next step.
CELLS = (
    ("int8", "int12"),
    ("bool", "uint3"),
    ("uint5", "int17"),
    ("int33", "int40"),
    ("q3.7", "q9.8"),
    ("uq1.15", "q16.16"),
    ("int64", "int64"),
)


def pick(rng, options):
    return options[rng.integers(len(options))]


def integers(rng, low, high, shape):
    """None, half or all of them are the least or the most."""
    values, draw = rng.integers(low, high, shape, endpoint=True), rng.random(shape)
    share = pick(rng, (0, 0.25, 0.5))
    values[draw < share], values[draw > 1 - share] = low, high
    return values


def reals(rng, shape):
    return rng.normal(size=shape) * pick(rng, (0, 1e-3, 1, 1, 3, 3, 40, 1e7))


def _bus_bits(rng, device):
    return min(32 << rng.integers(5), device.port_bits)


def gemm_inputs(rng, workload):
    limits, (m, k, n) = np.iinfo(workload["dtype"]), (workload[axis] for axis in "mkn")
    shapes = {"a": (m, k), "b": (k, n)}
    inputs = {name: integers(rng, limits.min, limits.max, shapes[name]) for name in shapes}
    if workload["output_stage"]:
        inputs["bias"] = integers(rng, -(2**31), 2**31 - 1, n) >> pick(rng, (0, 12, 20, 26))
    return inputs


def _gemm(rng, seed, device, interface):
    dtype = pick(rng, ("int8", "uint8", "int16", "uint16"))
    scaled = pick(rng, ({"shift": rng.integers(24)}, {"scale": 2 ** rng.uniform(-22, 1)}))
    stage = pick(rng, (None, None, scaled, scaled | {"relu": True}))
    workload = {axis: log_uniform(rng, 1, 60) for axis in "mkn"}
    workload |= {"dtype": dtype, "output_stage": stage}
    pack = pick(rng, (1, 2)) if "8" in dtype and device.family.startswith("xc") else 1
    params = {
        "dataflow": ("os", "ws", "is")[seed % 3],
        "rows": log_uniform(rng, 1, 9),
        "cols": pack * log_uniform(rng, 1, 5),
        "pack": pack,
        "double_buffer": rng.random() < 0.7,
        **{f"tile_{axis}": log_uniform(rng, 1, 70) for axis in "mkn"},
    }
    return workload, gemm_inputs(rng, workload), params


def _mixed(w, index):
    first, last = w.flat[0], w.flat[-1]
    return np.where(first < last, w.max() // 3, abs(first - w.min())) + 0.3 * index[-1] - index[0]


def random_taps(rng, longest=40):
    """A stencil's workload, but for its types."""
    axes, steps = pick(rng, (1, 2, 2, 3)), pick(rng, (1, 1, 2, 3, 5))
    window = rng.integers(1, (8, 6, 4)[axes - 1], axes).tolist()
    shape = [log_uniform(rng, 1, round(longest ** (2 / max(axes, 1.5)))) for _ in window]
    boundary = [pick(rng, BOUNDARIES) for _ in window]
    anchor = [
        n - 1 if b == "causal" else rng.integers(n) for n, b in zip(window, boundary, strict=True)
    ]
    for axis in range(axes):
        shape[axis] += (boundary[axis] == "valid") * steps * (window[axis] - 1)
    taps = rng.choice([0, 1, -1, 2, -3, 87], window) if steps == 1 else rng.integers(-1, 2, window)
    taps.flat[rng.integers(taps.size)] = 1
    layout = {"shape": shape, "window": window, "anchor": anchor, "boundary": boundary}
    return layout | {"rule": {"taps": taps.tolist()}, "steps": steps}


def stencil_params(rng, workload, interface):
    rows, cols = [1, *workload["shape"]][-2:]
    params = {"par": log_uniform(rng, 1, 7), "tap_par": pick(rng, (999, 999, 999, 1, 2, 3))}
    if interface == "memory":
        params |= {
            "row_par": min(pick(rng, (1, 1, 2, 3)), rows),
            "tile_rows": log_uniform(rng, 1, 3 * rows),
            "tile_cols": log_uniform(rng, 1, 3 * cols),
            "chain": rng.integers(1, min(workload["steps"], 3) + 1),
        }
    return params | ({"par": 1} if interface == "skeleton" else {})


def _stencil(rng, seed, device, interface):
    workload, (dtype, lasting) = random_taps(rng, longest=24), pick(rng, CELLS)
    taps, kind = np.array(workload["rule"]["taps"]), Format.parse(dtype)
    workload["rule"] = pick(rng, (workload["rule"],) * 2 + ({"taps": taps / 7}, _mixed))
    stated = workload["steps"] > 1 or kind.bits > 32 or rng.random() < 0.3
    workload |= {"dtype": dtype, "out_dtype": lasting if stated else None}
    x = kind.decode(integers(rng, kind.low, kind.high, workload["shape"]))
    params = stencil_params(rng, workload, interface)
    params["line_memory"] = pick(
        rng, ["block", "distributed", "ultra"][: 1 + (device.family != "ice40") + bool(device.uram)]
    )
    return workload, {"x": x}, params


def _unit(rng, seed):
    """Fifteen seeds in a row cover each exponential under each normaliser."""
    return {
        "exp": EXPS[seed % 5],
        "normalize": ("none", "max", "online")[seed % 3],
        "degree": log_uniform(rng, 1, 7),
        "table_bits": rng.integers(1, 10),
        "lanes": log_uniform(rng, 1, 7),
        "partial_sums": pick(rng, (1, 1, 2, 3, 8)),
        "in_bits": pick(rng, (4, 24, *rng.integers(5, 24, 4))),
        "out_bits": pick(rng, (4, 16, *rng.integers(5, 16, 4))),
    }


def logits(rng, shape):
    return np.where(rng.random(shape) < pick(rng, (0, 0, 0.2, 0.8)), -np.inf, reals(rng, shape))


def _softmax(rng, seed, device, interface):
    shape = log_uniform(rng, 1, 40), log_uniform(rng, 1, 250)
    params = _unit(rng, seed) | ({"lanes": 1} if interface == "skeleton" else {})
    return {"rows": shape[0], "length": shape[1]}, {"x": logits(rng, shape)}, params


def _attention(rng, seed, device, interface):
    shape = log_uniform(rng, 1, 5), log_uniform(rng, 1, 40), log_uniform(rng, 1, 30)
    workload = dict(zip(("heads", "tokens", "head_dim"), shape, strict=True))
    workload["output"] = ("context", "scores")[seed % 4 == 3]
    params = _unit(rng, seed) | {
        "rows": log_uniform(rng, 1, 6),
        "cols": log_uniform(rng, 1, 4),
        "head_par": min(pick(rng, (1, 1, 2)), shape[0]),
        **{name: pick(rng, (6, 16, *rng.integers(7, 16, 2))) for name in ("qk_bits", "v_bits")},
    }
    return workload, {name: reals(rng, shape) for name in "qkv"}, params


def random_design(kernel, seed, folder, interface=None):
    """Its data is saved in `folder`."""
    rng = np.random.default_rng([KERNELS.index(kernel), seed])
    device = devices()[pick(rng, DEVICES)]
    interface = interface or (
        pick(rng, INTERFACES) if kernel in ("stencil", "softmax") else "memory"
    )
    draw = {"gemm": _gemm, "stencil": _stencil, "softmax": _softmax, "attention": _attention}
    workload, inputs, params = draw[kernel](rng, seed, device, interface)
    np.savez(data := folder / "data.npz", **inputs)
    problem = dse.Problem(
        kernel=kernel,
        device=device.name,
        interface=interface,
        memory=random_memory(rng),
        workload=workload | {"data": data},
    )
    return problem.design(
        **params, bus_bits=_bus_bits(rng, device) if interface == "memory" else 32
    )


def other_job(rng, design):
    """The same hardware on another memory, and inputs of another size where its registers allow."""
    spec, kernel = design.task.spec, design.task.kernel
    workload, inputs = dict(spec.workload), kernel.inputs({})
    if kernel.name == "gemm":
        workload |= {
            a: log_uniform(rng, 1, min(4 * design.params[f"tile_{a}"] + 3, 99)) for a in "mkn"
        }
        workload["data"], inputs = None, gemm_inputs(rng, workload)
    elif kernel.name == "softmax":
        inputs = {
            "x": logits(rng, (log_uniform(rng, 1, 300), log_uniform(rng, 1, workload["length"])))
        }
    elif kernel.name == "attention":
        shape = (
            log_uniform(rng, 1, 7),
            log_uniform(rng, 1, workload["tokens"]),
            workload["head_dim"],
        )
        inputs = {name: reals(rng, shape) for name in inputs}
    else:
        inputs = {"x": rng.permuted(inputs["x"])}
    problem = dse.Problem(
        kernel=kernel.name,
        device=spec.device.name,
        interface=spec.interface,
        memory=random_memory(rng),
        workload=workload,
    )
    return problem.design(**design.params), inputs
