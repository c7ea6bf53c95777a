"""A recording, whose parts are segments."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import soundfile
from scipy import ndimage

from pipeline.arrays import Floats
from pipeline.data.media.clips import decibels
from pipeline.data.records import MAX_PARTS, Part
from pipeline.errors import InputError
from pipeline.project import Splitter

#: A little over an hour at 44.1 kHz.
MAX_SAMPLES = 170_000_000
MAX_PART_SECONDS = 120
#: Mel bands lie between these frequencies whatever the sample rate, so that files compare.
BANDS, LOWEST, HIGHEST = 32, 50, 16_000
#: For segments: loudness is measured this often; a pause this short doesn't end a sound; and a
#: sound is at least this long.
STEP, PAUSE, SHORTEST = 0.005, 0.02, 0.03


class Recording:
    suffix = ".flac"

    def __init__(self, content: bytes) -> None:
        try:
            with soundfile.SoundFile(io.BytesIO(content)) as file:
                if file.frames > MAX_SAMPLES:
                    raise InputError(f"it has over {MAX_SAMPLES:,} samples. Cut it into pieces.")
                if not 3000 <= file.samplerate <= 384_000:
                    raise InputError("its sample rate must be between 3 and 384 kHz.")
                self.rate, blocks = int(file.samplerate), [np.empty(0, np.float32)]
                while len(block := file.read(1 << 20, "float32", always_2d=True)):
                    blocks.append(np.nan_to_num(block.mean(axis=1), posinf=0, neginf=0))
        except soundfile.LibsndfileError as error:
            cause = error.error_string.rstrip(".")
            raise InputError(f"it can't be decoded ({cause}). Save it as WAV or FLAC.") from None
        self.samples = np.concatenate(blocks)
        self.seconds = len(self.samples) / self.rate

    def split(self, splitter: Splitter) -> list[Part]:
        if not self.seconds:
            return []
        spans = self._sounds() if splitter.split == "segments" else []
        if not spans:
            window = MAX_PART_SECONDS if splitter.split == "none" else splitter.window_seconds
            # A scrap at the end joins the window before it.
            scrap = min(window / 2, MAX_PART_SECONDS - window)
            starts = np.arange(0, max(self.seconds - scrap, 1e-9), window)
            spans = list(pairwise([*starts[: MAX_PARTS + 1].tolist(), self.seconds]))
        return [Part(start=start, end=end) for start, end in spans]

    def locate(self, part: Part) -> tuple[dict[str, Any], str | None]:
        """What is stored of a part, and why it holds nothing, if so."""
        if part.start is None or part.end is None:
            raise InputError("each part of a recording needs `start` and `end`.")
        start, end = np.clip([part.start, part.end], 0, self.seconds).round(4).tolist()
        if end - start > MAX_PART_SECONDS + 0.001:
            raise InputError(f"a part may last {MAX_PART_SECONDS} seconds at most.")
        content = {"start": start, "end": end, "seconds": round(self.seconds, 4)}
        return content, None if start < end else "Segments of no length"

    def features(self, contents: Sequence[dict[str, Any]]) -> Floats:
        """The mel spectrum's level, spread and peaks, how it moves, and the length."""
        rows = []
        for each in contents:
            samples = self.samples[int(each["start"] * self.rate) : int(each["end"] * self.rate)]
            bands = self._mel(samples)
            level, coarse = bands.mean(), bands.reshape(-1, 4, bands.shape[1]).mean(axis=1)
            thirds = [third.mean(axis=1) for third in np.array_split(coarse, 3, axis=1)]
            row = [
                bands.mean(axis=1) - level,
                coarse.std(axis=1),
                coarse.max(axis=1) - level,
                np.abs(np.diff(coarse)).mean(axis=1),
                np.diff(thirds, axis=0),
                [level, np.log(max(each["end"] - each["start"], 0.001))],
            ]
            rows.append(np.concatenate([np.ravel(values) for values in row]))
        return np.array(rows, np.float32)

    def copy(self) -> bytes:
        """For workers: one channel, as loud as it can be, and without the file's metadata."""
        buffer, peak = io.BytesIO(), float(np.abs(self.samples).max(initial=1e-6))
        soundfile.write(buffer, self.samples * (0.95 / peak), self.rate, "PCM_16", format="FLAC")
        return buffer.getvalue()

    def _mel(self, samples: Floats) -> Floats:
        frequencies, power = decibels(samples, self.rate)
        mels = np.log1p(frequencies / 700)
        edges = np.linspace(np.log1p(LOWEST / 700), np.log1p(HIGHEST / 700), BANDS + 2)
        weights = np.maximum(1 - np.abs(mels - edges[1:-1, None]) / (edges[1] - edges[0]), 0)
        return np.asarray(10 * np.log10(weights @ 10 ** (power / 10) + 1e-10))

    def _sounds(self) -> list[tuple[float, float]]:
        """The stretches that are louder than the background, by Otsu's threshold."""
        from skimage.filters import threshold_otsu

        step = round(STEP * self.rate)
        # Differences, so that a hum doesn't count.
        frames = np.diff(self.samples[: len(self.samples) // step * step].reshape(-1, step))
        if len(frames) < 10:
            return []
        loudness = np.log(np.mean(frames**2, axis=1) + 1e-12)
        loud = loudness > threshold_otsu(loudness)
        loud |= ndimage.binary_closing(loud, np.ones(round(PAUSE / STEP)))
        runs = [run for (run,) in ndimage.find_objects(ndimage.label(loud)[0])]
        spans = ((run.start * step / self.rate, run.stop * step / self.rate) for run in runs)
        return [
            (float(first), min(float(first) + MAX_PART_SECONDS, end))
            for start, end in spans
            if end - start >= SHORTEST
            for first in np.arange(start, end, MAX_PART_SECONDS)
        ]
