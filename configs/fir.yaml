# A design of your own: fir.py measures it.
kernel: custom
device: pynq-z2
workload: {evaluate: fir.py:evaluate, estimate: fir.py:estimate}
space:
  lanes: 8 (1 -> 1 -> 64)   # default (min -> step -> max)
  stages: {min: 1, max: 6}
  coef_bits: [12, 14, 16, 18]
  multiplier: [dsp, logic]
minimize: [latency_us, lut]
constraints: ["dsp <= 10%", "stopband_db >= 55"]
search: {trials: 60}
