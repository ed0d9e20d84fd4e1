# The Sobel filter of Spatial's convolution tutorial, with its par factors and row tiles.
kernel: stencil
device: zcu104

workload: {shape: [200, 160], dtype: int16, rule: "rules.py:trailing_sobel", boundary: causal}

space:
  par: {min: 1, max: 16}        # Spatial's lb_par
  row_par: {min: 1, max: 16}
  tap_par: [1, 2, 3, 6]         # par_Kh × par_Kw, of the six taps that are not zero
  tile_rows: [10, 25, 50, 100, 200]   # row_stride

minimize: [latency_us, lut, bram]
