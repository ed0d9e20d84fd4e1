format: 1
kernel: attention
device: kv260
clock_mhz: 250.0
memory: {latency: 40, gb_per_s: 4.8}
interface: memory
workload: {tokens: 4, head_dim: 2, heads: 1, output: context}
space:
  rows: [2, 4]
  cols: [2, 4]
  head_par: 1
  qk_bits: [8, 10, 12, 16]
  v_bits: [8, 12]
  exp: [base2, table, ibert, shiftmax]
  degree: [1, 2]
  table_bits: [5, 7]
  normalize: [max, online]
  lanes: {min: 1, max: 4, step: 1}
  partial_sums: 1
  in_bits: [14, 16]
  out_bits: [10, 12, 16]
  bus_bits: [64, 128]
minimize: [latency_us, dsp, bram]
search: {sampler: guided, fidelity: sim, trials: 2, seed: 0}
export:
  pick: knee
  targets: [verilog]
