format: 1
kernel: aie
device: vc1902
clock_mhz: 1250.0
memory: ideal
interface: stream
workload: {m: 8, k: 8, n: 8, dtype: int16, shift: 0, rounding: floor, overflow: saturate,
  pl_mhz: 625.0}
space:
  mmul: [2x4x8, 4x2x8, 4x4x4, 4x4x8]
  grid_m: {min: 1, max: 4, step: 1}
  grid_k: {min: 1, max: 4, step: 1}
  grid_n: [1, 2]
  tile_m: [2, 4, 8]
  tile_k: [2, 4, 8]
  tile_n: [4, 8]
  blocking: [2x2, 2x1, 1x2, 1x1]
  distribution: [sliced, private, broadcast]
  double_buffer: [false, true]
  plio_bits: [64, 128]
minimize: [latency_us, aie_tiles]
search: {sampler: guided, fidelity: sim, trials: 3, seed: 0}
export:
  pick: knee
  targets: [adf]
