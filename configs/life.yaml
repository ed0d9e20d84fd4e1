# 150 generations of the Game of Life on a torus. Chaining steps on chip saves passes over memory.
kernel: stencil
device: arty-a7-35

workload: {shape: [256, 256], rule: life, boundary: periodic, steps: 150}

constraints: ["lut <= 70%"]
