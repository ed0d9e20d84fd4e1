# The differentiator of Spatial's convolution tutorial: a 16-point trailing window in q16.16.
kernel: stencil
device: pynq-z2

workload: {shape: 1024, rule: differentiator}   # add `data: samples.csv` for a signal of your own

minimize: [latency_us, lut]
