# The product of aie_broadcast.yaml, searched for the most work from each tile.
kernel: aie
device: vc1902
workload: {m: 16, k: 16, n: 16, dtype: int16, out_dtype: int16}
maximize: [throughput_per_tile, throughput]
export: {pick: throughput_per_tile}
