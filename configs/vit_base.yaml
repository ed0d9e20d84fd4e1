# ViT-Base/16 on one 224×224 image: 197 tokens, 12 blocks of 12 heads, 17.56 GMACs.
# Shapes from Dosovitskiy et al., "An Image is Worth 16x16 Words" (2021).
kernel: gemm
device: zcu104

workload:
  dtype: int8
  layers:
    - {name: patches, input: 224, channels: 3, filters: 768, kernel: 16, stride: 16}
    - {name: qkv, m: 197, k: 768, n: 2304, count: 12}
    - {name: scores, m: 197, k: 64, n: 197, count: 144}
    - {name: context, m: 197, k: 197, n: 64, count: 144}
    - {name: projection, m: 197, k: 768, n: 768, count: 12}
    - {name: mlp_up, m: 197, k: 768, n: 3072, count: 12}
    - {name: mlp_down, m: 197, k: 3072, n: 768, count: 12}
    - {name: classifier, m: 1, k: 768, n: 1000}
