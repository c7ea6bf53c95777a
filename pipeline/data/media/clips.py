"""A segment with a little of its recording around it, as sound and as a spectrogram."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageOps

from pipeline.arrays import Floats

#: Seconds either side of a segment: as long as the segment, within these bounds.
CONTEXT = (0.4, 2.0)
WINDOW_SECONDS, MAX_FRAMES = 0.012, 4000
#: The spectrogram's size, its range in decibels, and its highest frequency.
WIDTH, HEIGHT, RANGE, TOP = 900, 240, 65, 12_000


def around(content: dict[str, Any]) -> list[float]:
    margin = float(np.clip(content["end"] - content["start"], *CONTEXT))
    span = max(content["start"] - margin, 0), min(content["end"] + margin, content["seconds"])
    return [round(time, 4) for time in span]


def cut(path: Path, content: dict[str, Any]) -> tuple[Floats, int]:
    """Only the clip is decoded."""
    with soundfile.SoundFile(path) as file:
        first, last = (min(round(t * file.samplerate), file.frames) for t in around(content))
        file.seek(first)
        return file.read(max(last - first, 0), "float32"), int(file.samplerate)


def as_wav(samples: Floats, rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="WAV")
    return buffer.getvalue()


def decibels(samples: Floats, rate: int) -> tuple[Floats, Floats]:
    """The frequencies, and each one's power in at least three frames."""
    size = round(WINDOW_SECONDS * rate)
    samples = np.pad(samples, (0, max(2 * size - len(samples), 0)))
    frames = sliding_window_view(samples, size)[:: max(size // 4, len(samples) // MAX_FRAMES)]
    power = np.abs(np.fft.rfft(frames * np.hanning(size), 2 * size) / size) ** 2
    return np.fft.rfftfreq(2 * size, 1 / rate), 10 * np.log10(power.T + 1e-12)


def spectrogram(samples: Floats, rate: int) -> bytes:
    frequencies, power = decibels(samples, rate)
    power = power[frequencies <= TOP][::-1]
    shades = np.clip(1 + (power - max(power.max(), -50)) / RANGE, 0, 1) ** 1.5
    grey = Image.fromarray((255 * shades).astype(np.uint8)).resize((WIDTH, HEIGHT))
    buffer = io.BytesIO()
    ImageOps.colorize(grey, "#0d0a29", "#fff3b0", "#c2417a").save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
