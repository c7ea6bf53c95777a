"""Features from a pretrained ResNet in timm's or torchvision's layout, without PyTorch."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from pipeline.arrays import Floats
from pipeline.data.embedding import fetch
from pipeline.errors import InputError

#: Parts are small, so boxes are scaled to less than the 224 pixels of its training: a quarter of
#: the work.
SIDE, BATCH = 112, 16
#: Of ImageNet's colours.
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
EPSILON = 1e-5


class ResNet:
    def __init__(self, model: str) -> None:
        try:
            self.weights = load_file(fetch(model, ["model.safetensors"]))
            self(np.zeros((1, 32, 32, 3), np.uint8))
        except Exception as error:  # A download, a file or a layout may be at fault.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The image model {model!r} could not be downloaded or loaded ({cause}). Set "
                "PARTWISE_IMAGE_MODEL to a ResNet that is reachable or in a folder, or import "
                "with the features `pixels`, which need no download."
            ) from error

    def __call__(self, images: Any) -> Floats:
        """From bytes of shape (images, height, width, 3) to the last layer's mean activations."""
        return np.concatenate(
            [self._run(images[n : n + BATCH]) for n in range(0, len(images), BATCH)]
        )

    def _run(self, images: Any) -> Floats:
        x = (images.astype(np.float32) / 255 - MEAN) / DEVIATION
        x = np.maximum(self._layer(x, "conv1", "bn1", 2), 0)
        x = _patches(x, 3, 2).max(axis=(3, 4))
        for stage in range(1, 5):
            block = 0
            while f"layer{stage}.{block}.conv1.weight" in self.weights:
                x = self._block(x, f"layer{stage}.{block}.", 2 if stage > 1 and not block else 1)
                block += 1
        return np.asarray(x.mean(axis=(1, 2)), np.float32)

    def _block(self, x: Floats, name: str, stride: int) -> Floats:
        """Two convolutions, or a bottleneck's three. The first that is 3 by 3 has the stride."""
        count, y = 3 if f"{name}conv3.weight" in self.weights else 2, x
        for n in range(1, count + 1):
            y = self._layer(y, f"{name}conv{n}", f"{name}bn{n}", stride if n == count - 1 else 1)
            y = np.maximum(y, 0) if n < count else y
        if f"{name}downsample.0.weight" in self.weights:
            x = self._layer(x, f"{name}downsample.0", f"{name}downsample.1", stride)
        return np.maximum(x + y, 0)

    def _layer(self, x: Floats, convolution: str, norm: str, stride: int) -> Floats:
        kernel = self.weights[f"{convolution}.weight"].transpose(2, 3, 1, 0)
        gain, bias, mean, variance = (
            self.weights[f"{norm}.{n}"] for n in ("weight", "bias", "running_mean", "running_var")
        )
        y = np.tensordot(_patches(x, len(kernel), stride), kernel, 3)
        return np.asarray((y - mean) * (gain / np.sqrt(variance + EPSILON)) + bias)


def _patches(x: Floats, size: int, stride: int) -> Floats:
    """Shape (images, rows, columns, size, size, channels), padded with zeros."""
    padded = np.pad(x, [(0, 0), *[(size // 2, size // 2)] * 2, (0, 0)])
    windows = sliding_window_view(padded, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return windows.transpose(0, 1, 2, 4, 5, 3)
