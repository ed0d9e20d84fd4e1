# The heat equation on a 64³ grid with insulated walls. frac_bits trades error against cost.
kernel: stencil
device: kv260

workload: {shape: [64, 64, 64], dtype: uq8.8, rule: "rules.py:heat", boundary: reflect, steps: 8}

minimize: [latency_us, lut, bram, max_error]
constraints: ["lut <= 70%"]
