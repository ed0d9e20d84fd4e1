format: 1
kernel: custom
device: pynq-z2
memory: {latency: 30, gb_per_s: 1.2}
workload: {evaluate: 'inputs/30d84bec641868f7.py:evaluate', estimate: 'inputs/30d84bec641868f7.py:estimate'}
space:
  lanes: 8 (1 -> 1 -> 64)
  stages: {min: 1, max: 6, step: 1}
  coef_bits: {min: 12, max: 18, step: 2}
  multiplier: [dsp, logic]
minimize: [latency_us, lut]
constraints: [dsp <= 10%, stopband_db >= 55]
search: {sampler: guided, fidelity: measured, trials: 4, seed: 0, workers: 1}
export:
  pick: knee
  targets: [config]
