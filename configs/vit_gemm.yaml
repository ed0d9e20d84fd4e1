# Q·Kᵀ of one ViT-Base head, on the Kria KV260.
kernel: gemm
device: kv260
clock_mhz: 250
memory: {latency: 40, gb_per_s: 4.8}

workload: {m: 197, k: 64, n: 197, dtype: int8, data: vit_qk}   # verified on a real head

space:
  rows: {min: 2, max: 64}
  cols: {min: 2, max: 64}
  dataflow: os
  pack: 1
  tile_m: [8, 16, 24, 32, 40, 48, 56, 64, 80, 100, 128, 197]
  tile_k: [16, 32, 64]
  tile_n: [8, 16, 24, 32, 40, 48, 56, 64, 80, 100, 128, 197]
  bus_bits: [32, 64, 128]
  double_buffer: [false, true]

minimize: [latency_us, dsp, bram]
constraints: ["lut <= 70%", "latency_us < 500"]

search: {sampler: guided, fidelity: sim, trials: 300, seed: 0}
export: {pick: knee, targets: [verilog]}
