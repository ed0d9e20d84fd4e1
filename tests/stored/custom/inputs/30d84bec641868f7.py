"""A 64-tap FIR filter, as a design of your own. Formulas stand in for a build here."""

import math

import dse

TAPS, SAMPLES = 64, 10_000


def estimate(lanes, stages, coef_bits, multiplier):
    """A first guess: it knows nothing of the clock that a design reaches, or of routing."""
    in_logic = multiplier == "logic"
    return {
        "latency_us": SAMPLES * TAPS / lanes / 250,
        "lut": 200 + lanes * (30 + in_logic * 9 * coef_bits),
    }


def evaluate(lanes, stages, coef_bits, multiplier):
    """Yours would write the parameters out, run the tools and read their reports."""
    in_logic = multiplier == "logic"
    if in_logic and lanes * coef_bits > 400:
        raise dse.Infeasible("it does not route")
    path_ns = 2 + 0.8 * math.log2(lanes) + (0.35 * coef_bits if in_logic else 2.5)
    fmax_mhz = 1000 / (1.2 + path_ns / stages)
    return {
        "latency_us": (SAMPLES * math.ceil(TAPS / lanes) + stages) / fmax_mhz,
        "lut": 180 + lanes * (24 + 6 * stages + in_logic * 10 * coef_bits),
        "dsp": 0 if in_logic else lanes,
        "stopband_db": 6.02 * coef_bits - 14,
        "fmax_mhz": fmax_mhz,
    }
