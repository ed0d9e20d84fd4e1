# Softmax over 2,364 rows of real ViT logits. Which exponential is the cheapest for an error?
kernel: softmax
device: ecp5-85f
interface: stream

workload: {rows: 2364, length: 197}   # or only `data: logits.npy`

minimize: [latency_us, lut, dsp, max_error]
