# ResNet-18 on one 224×224 image: 1.81 GMACs.
# Shapes from He et al., "Deep Residual Learning for Image Recognition" (2016).
kernel: gemm
device: zcu104

workload:
  dtype: int8
  layers:
    - {name: conv1, input: 224, channels: 3, filters: 64, kernel: 7, stride: 2, padding: 3}
    - {name: conv2, input: 56, channels: 64, filters: 64, kernel: 3, padding: 1, count: 4}

    - {name: conv3_down, input: 56, channels: 64, filters: 128, kernel: 3, stride: 2, padding: 1}
    - {name: conv3_skip, input: 56, channels: 64, filters: 128, kernel: 1, stride: 2}
    - {name: conv3, input: 28, channels: 128, filters: 128, kernel: 3, padding: 1, count: 3}

    - {name: conv4_down, input: 28, channels: 128, filters: 256, kernel: 3, stride: 2, padding: 1}
    - {name: conv4_skip, input: 28, channels: 128, filters: 256, kernel: 1, stride: 2}
    - {name: conv4, input: 14, channels: 256, filters: 256, kernel: 3, padding: 1, count: 3}

    - {name: conv5_down, input: 14, channels: 256, filters: 512, kernel: 3, stride: 2, padding: 1}
    - {name: conv5_skip, input: 14, channels: 256, filters: 512, kernel: 1, stride: 2}
    - {name: conv5, input: 7, channels: 512, filters: 512, kernel: 3, padding: 1, count: 3}

    - {name: classifier, m: 1, k: 512, n: 1000}
