from collections import Counter

import pytest
from huggingface_hub import hf_hub_download

from dse import SpecError
from dse.kernels.gemm.layers import read_layers

pytestmark = pytest.mark.system


@pytest.mark.parametrize("file", ["model.onnx", "model_quantized.onnx"])
def test_minilm_has_the_products_of_its_architecture(file):
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}")
    batch, tokens = 2, 100
    blocks, width, heads, hidden = 6, 384, 12, 1536
    layers, uncounted = read_layers(path, dims={"batch_size": batch, "sequence_length": tokens})

    assert len(layers) == 48
    assert Counter((layer.m, layer.k, layer.n, layer.count) for layer in layers) == {
        (batch * tokens, width, width, 1): 4 * blocks,
        (tokens, width // heads, tokens, batch * heads): blocks,
        (tokens, tokens, width // heads, batch * heads): blocks,
        (batch * tokens, width, hidden, 1): blocks,
        (batch * tokens, hidden, width, 1): blocks,
    }
    assert uncounted["Softmax"] == blocks
    assert not any("MatMul" in operator for operator in uncounted)

    with pytest.raises(SpecError, match="dynamic dimension 'sequence_length'"):
        read_layers(path, dims={"batch_size": 1})
    with pytest.raises(SpecError, match="Add '/embeddings/Add_1'"):  # it has only 512 positions
        read_layers(path, dims={"batch_size": 1, "sequence_length": 600})
