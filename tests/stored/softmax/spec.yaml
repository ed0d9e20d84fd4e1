format: 1
kernel: softmax
device: kv260
clock_mhz: 250.0
memory: {latency: 40, gb_per_s: 4.8}
interface: memory
workload: {rows: 2, length: 4}
space:
  exp: [taylor, base2, table, ibert, shiftmax]
  degree: {min: 1, max: 4, step: 1}
  table_bits: [4, 5, 6, 8]
  normalize: [none, max, online]
  lanes: {min: 1, max: 4, step: 1}
  partial_sums: [1, 2, 4, 8]
  in_bits: {min: 12, max: 20, step: 2}
  out_bits: [8, 10, 12, 16]
  bus_bits: [32, 64, 128]
minimize: [latency_us, lut, dsp]
search: {sampler: guided, fidelity: sim, trials: 2, seed: 0}
export:
  pick: knee
  targets: [verilog]
