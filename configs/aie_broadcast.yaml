# The textbook first design: sixteen tiles that each get both whole matrices, and make one block of C.
kernel: aie
device: vc1902
workload: {m: 16, k: 16, n: 16, dtype: int16, out_dtype: int16}
space:
  mmul: 4x4x4
  grid_m: 4
  grid_k: 1
  grid_n: 4
  tile_m: 4
  tile_k: 16
  tile_n: 4
  blocking: 1x1
  distribution: broadcast
  double_buffer: true
  plio_bits: 128
