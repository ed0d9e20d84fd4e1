# Sobel on 1080p video, between two AXI4-Stream ports, at 60 frames a second or more.
kernel: stencil
device: ecp5-85f
interface: stream

workload: {shape: [1080, 1920], dtype: uint8, rule: sobel, boundary: edge}

space:
  par: {min: 1, max: 16}

minimize: [latency_us, lut, bram]
constraints: ["latency_us < 16_666"]
