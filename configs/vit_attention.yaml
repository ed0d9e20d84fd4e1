# All 12 heads of a ViT-Base layer on the Kria KV260, with accuracy and cost in one search.
kernel: attention
device: kv260

workload: {tokens: 197, head_dim: 64, heads: 12, output: context}   # on real heads

minimize: [latency_us, dsp, bram]
constraints: ["lut <= 70%", "latency_us < 1500", "score_error <= 0.005", "max_error <= 0.1"]
