# Smoothing three channels of 120 twelve-bit samples, on the Elastic Node's XC7S15.
kernel: stencil
device: elastic-node-v5
interface: skeleton

workload:
  shape: [3, 120]
  dtype: int12
  out_dtype: int12
  rule: {taps: [[0.1, 0.2, 0.4, 0.2, 0.1]]}
  boundary: edge

minimize: [latency_us, lut, dsp]
