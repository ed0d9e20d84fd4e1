format: 1
kernel: gemm
device: kv260
clock_mhz: 250.0
memory: {latency: 40, gb_per_s: 4.8}
interface: memory
workload: {m: 9, k: 9, n: 9, dtype: int8}
space:
  rows: {min: 1, max: 9, step: 1}
  cols: {min: 1, max: 9, step: 1}
  dataflow: os
  tile_m: [8, 9]
  tile_k: 9
  tile_n: [8, 9]
  bus_bits: [32, 64, 128]
  double_buffer: [false, true]
  pack: 1
minimize: [latency_us, dsp, bram]
search: {sampler: guided, fidelity: sim, trials: 2, seed: 0}
export:
  pick: knee
  targets: [verilog]
