"""ImageNet weights for the perceptual loss. There is no fallback to random ones."""

from pathlib import Path

import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.models.vgg import STAGES

REPOSITORY = "timm/vgg16.tv_in1k"

_ADVICE = (
    f"Download model.safetensors from https://huggingface.co/{REPOSITORY} and name it in "
    "--config.loss.vgg_weights, or train without the term: --config.loss.perceptual=0."
)


def load_vgg_weights(path: Path | None) -> dict[str, dict[str, np.ndarray]]:
    """Parameters for `VGG16` from a safetensors file, by default the Hugging Face hub's."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path or _download(), framework="numpy") as file:
            names = [name for name in file.keys() if name.startswith("features.")]  # noqa: SIM118
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except (OSError, SafetensorError) as error:
        raise InputError(f"cannot read VGG16's weights from {path}. {_ADVICE}") from error
    if len(tensors) != 2 * sum(len(stage) for stage in STAGES):
        raise InputError(f"{path} does not hold VGG16's weights. {_ADVICE}")
    return {
        number: {
            "kernel": tensors[f"features.{number}.weight"].transpose(2, 3, 1, 0),
            "bias": tensors[f"features.{number}.bias"],
        }
        for number in {name.split(".")[1] for name in tensors}
    }


def _download() -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(REPOSITORY, "model.safetensors")
    except Exception as error:  # The hub's HTTP client has its own family of errors.
        raise InputError(f"VGG16's weights could not be fetched. {_ADVICE}") from error
