"""Small images and recordings, made from a seed, and zips of them."""

import io
import json
from zipfile import ZipFile

import numpy as np
import soundfile
from PIL import Image

RATE = 16_000
COLOURS = {"red": (220, 30, 30), "blue": (30, 30, 220), "": (128, 128, 128)}
PITCHES = {"low": 300, "high": 3000, "": 0}


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def image(colours=("red", "", "", "blue"), seed=0, form="PNG"):
    """Four squares of 40 pixels."""
    squares = (
        np.array([COLOURS[name] for name in colours]).reshape(2, 2, 3).repeat(40, 0).repeat(40, 1)
    )
    noisy = squares + np.random.default_rng(seed).normal(0, 10, squares.shape)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(buffer := io.BytesIO(), form)
    return buffer.getvalue()


def sound(pitches=("low", "", "high", ""), seed=0, form="WAV"):
    """Half a second of each pitch."""
    times = np.arange(RATE // 2) / RATE
    wave = np.concatenate([0.5 * np.sin(2 * np.pi * PITCHES[name] * times) for name in pitches])
    wave += np.random.default_rng(seed).normal(0, 0.002, len(wave))
    soundfile.write(buffer := io.BytesIO(), wave, RATE, format=form)
    return buffer.getvalue()


def collection(medium, count, seed=0):
    """Files of four parts each, their parts' true labels, the labels, and the import's options."""
    make, names, ending, options = {
        "image": (image, COLOURS, "png", {"tiles": 2}),
        "audio": (sound, PITCHES, "wav", {"window_seconds": 0.5}),
    }[medium]
    rng = np.random.default_rng(seed)
    truth = {
        f"{n:02}.{ending}": rng.choice(list(names), 4, p=[0.2, 0.2, 0.6]).tolist()
        for n in range(count)
    }
    files = {name: make(parts, seed * 1000 + n) for n, (name, parts) in enumerate(truth.items())}
    return files, truth, [{"name": name} for name in names if name], options


def lines(*examples):
    return "\n".join(map(json.dumps, examples))
