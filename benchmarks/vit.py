"""What the approximations do to a whole model: ViT-Base with dse's attention in every layer.

All else is float32 NumPy. It downloads google/vit-base-patch16-224 (Apache-2.0), and uses the
sample photos of scikit-image and scikit-learn.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from scipy import special
from skimage import data
from sklearn.datasets import load_sample_images

import dse

MODEL = "google/vit-base-patch16-224"
CONFIG = Path(__file__).parents[1] / "configs" / "vit_attention.yaml"


def classify(weights, photo, attend):
    def dense(x, name):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[-1]).T + weights[f"{name}.bias"]

    def norm(x, name):
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    pixels = np.asarray(Image.fromarray(photo).resize((224, 224), Image.BILINEAR), np.float32)
    patches = (pixels / 127.5 - 1).reshape(14, 16, 14, 16, 3).transpose(0, 2, 4, 1, 3)
    x = dense(patches.reshape(196, -1), "vit.embeddings.patch_embeddings.projection")
    x = np.vstack([weights["vit.embeddings.cls_token"][0], x])
    x += weights["vit.embeddings.position_embeddings"][0]
    for layer in (f"vit.encoder.layer.{number}" for number in range(12)):
        before = norm(x, f"{layer}.layernorm_before")
        q, k, v = (
            dense(before, f"{layer}.attention.attention.{name}").reshape(197, 12, 64).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        context = attend(q, k, v).astype(np.float32).swapaxes(0, 1).reshape(197, 768)
        x = x + dense(context, f"{layer}.attention.output.dense")
        hidden = dense(norm(x, f"{layer}.layernorm_after"), f"{layer}.intermediate.dense")
        x = x + dense(hidden * special.ndtr(hidden), f"{layer}.output.dense")
    return dense(norm(x, "vit.layernorm")[0], "classifier")


def in_floats(q, k, v):
    return special.softmax(q @ k.swapaxes(1, 2) / 8, axis=-1) @ v


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    labels = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())["id2label"]
    photos = [data.chelsea(), data.coffee(), data.astronaut(), data.rocket()]
    photos += load_sample_images().images
    truth = np.array([classify(weights, photo, in_floats) for photo in photos])
    print("float32:", "; ".join(labels[str(top)].split(",")[0] for top in truth.argmax(1)))

    problem = dse.load(CONFIG)
    pick = problem.search().pick()
    cubic = problem.design(**pick.params | {"exp": "taylor", "degree": 3, "normalize": "none"})
    for design in (pick, cubic):

        def attend(q, k, v, design=design):
            return design.simulate(q=q, k=k, v=v).output

        found = np.array([classify(weights, photo, attend) for photo in photos])
        agree, misses = (found.argmax(1) == truth.argmax(1)).sum(), np.abs(found - truth)
        print(f"{design}\n  top-1 agrees on {agree} of {len(photos)} photos")
        print(
            f"  class logits are off by {misses.mean():.4f} on average, {misses.max():.3f} at most"
        )
