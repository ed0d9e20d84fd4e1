format: 1
kernel: stencil
device: kv260
clock_mhz: 250.0
memory: {latency: 40, gb_per_s: 4.8}
interface: memory
workload:
  shape: [3, 4]
  dtype: uint8
  rule:
    traced:
    - [tap, 0, 0]
    - [tap, 0, 1]
    - [tap, 0, 2]
    - [tap, 1, 0]
    - [tap, 1, 1]
    - [tap, 1, 2]
    - [tap, 2, 0]
    - [tap, 2, 1]
    - [tap, 2, 2]
    - [maximum, 0, 1]
    - [maximum, 2, 3]
    - [maximum, 9, 10]
    - [maximum, 4, 5]
    - [maximum, 7, 8]
    - [maximum, 6, 13]
    - [maximum, 12, 14]
    - [maximum, 11, 15]
    - [subtract, 16, 4]
    - [result, 17]
  window: [3, 3]
  anchor: [1, 1]
  boundary: [edge, edge]
  steps: 1
  data: inputs/136883aeb360de76.npy
space:
  par: {min: 1, max: 4, step: 1}
  row_par: 1
  tap_par: [1, 2]
  tile_rows: 3
  tile_cols: 4
  chain: 1
  line_memory: [block, distributed]
  frac_bits: 0
  bus_bits: [32, 64, 128]
minimize: [latency_us, lut, bram, dsp]
search: {sampler: guided, fidelity: sim, trials: 2, seed: 0}
export:
  pick: knee
  targets: [verilog]
