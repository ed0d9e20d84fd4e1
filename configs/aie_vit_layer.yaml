# The first layer of a ViT-Base MLP, over the whole array.
kernel: aie
device: ve2802
workload: {m: 197, k: 768, n: 3072, dtype: int8, out_dtype: int8, shift: 12}
minimize: [latency_us, aie_tiles]
export: {pick: latency_us}
