# One ViT-Base head up to its probabilities, on an Alveo U50: the ViT-Accelerator project's kernel.
kernel: attention
device: alveo-u50

workload: {tokens: 197, head_dim: 64, heads: 1, output: scores}

minimize: [cycles, dsp, max_error]
constraints: ["cycles <= 13_000", "dsp <= 645", "max_error <= 2e-3"]
