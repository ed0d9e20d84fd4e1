format: 1
kernel: gemm
device: kv260
clock_mhz: 250.0
memory: {latency: 40, gb_per_s: 4.8}
interface: memory
workload:
  dtype: int8
  output_stage: {shift: 6, relu: false}
  layers:
  - {name: a, m: 8, k: 8, n: 8, count: 1, lowering: 0}
  - {name: b, m: 4, k: 16, n: 8, count: 2, lowering: 0}
space:
  rows: [2, 4]
  cols: [2, 4]
  dataflow: [os, ws, is]
  tile_m: 8
  tile_k: 16
  tile_n: 8
  bus_bits: [64, 128]
  double_buffer: [false, true]
  pack: [1, 2]
minimize: [latency_us, dsp, bram]
search: {sampler: guided, fidelity: sim, trials: 3, seed: 0, workers: 1}
export:
  pick: knee
  targets: [verilog]
