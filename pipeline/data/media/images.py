"""An image, whose parts are boxes."""

import io
import warnings
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from pipeline.arrays import Floats
from pipeline.data.records import Part
from pipeline.errors import InputError
from pipeline.project import Splitter

MAX_PIXELS = 50_000_000
#: Pillow reads others too, some by running a program.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")
#: The longer side of the copy that workers see, and of the one that is segmented.
SHOWN, SEGMENTED = 1600, 200
#: Segments are the largest so many regions, each at least this share of the image.
MAX_SEGMENTS, LEAST_SEGMENT = 30, 0.004
#: A box is scaled to this square for its features.
CROP = 32


class Picture:
    suffix = ".jpg"

    def __init__(self, content: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(content), formats=FORMATS)
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                self.image = _as_rgb(ImageOps.exif_transpose(image))
        except Image.DecompressionBombError:
            raise InputError(f"it has over {MAX_PIXELS:,} pixels. Make it smaller.") from None
        except Exception as error:  # Pillow's decoders raise many kinds.
            cause = "not an image" if isinstance(error, UnidentifiedImageError) else error
            raise InputError(f"it can't be decoded ({cause}). Replace or remove it.") from None

    def split(self, splitter: Splitter) -> list[Part]:
        if splitter.split == "segments":
            return [Part(box=box) for box in self._segments()]
        count = 1 if splitter.split == "none" else splitter.tiles
        across, down = (np.unique(np.linspace(0, n, count + 1).round()) for n in self.image.size)
        tiles = product(pairwise(down.tolist()), pairwise(across.tolist()))
        return [Part(box=[left, top, right, bottom]) for (top, bottom), (left, right) in tiles]

    def locate(self, part: Part) -> tuple[dict[str, Any], str | None]:
        """What is stored of a part, and why it shows nothing, if so."""
        if part.box is None:
            raise InputError("each part of an image needs a `box`.")
        box = np.clip(np.round(part.box), 0, self.image.size * 2).astype(int).tolist()
        fault = None if box[0] < box[2] and box[1] < box[3] else "Boxes of no area"
        return {"box": box, "size": list(self.image.size)}, fault

    def crops(self, contents: Sequence[dict[str, Any]], side: int) -> Any:
        """Shape (parts, side, side, 3). A box of no area is black."""
        crops = np.zeros((len(contents), side, side, 3), np.uint8)
        for index, (left, top, right, bottom) in enumerate(each["box"] for each in contents):
            if left < right and top < bottom:
                box = left, top, right, bottom
                crop = self.image.resize((side, side), Image.Resampling.BILINEAR, box, 3)
                crops[index] = np.asarray(crop)
        return crops

    def features(self, contents: Sequence[dict[str, Any]]) -> Floats:
        """Colour, edges, texture and size."""
        from skimage.color import rgb2hsv, rgb2lab
        from skimage.feature import hog, local_binary_pattern

        crops, rows = self.crops(contents, CROP), []
        for each, lab, hsv in zip(contents, rgb2lab(crops), rgb2hsv(crops), strict=True):
            light, middle = lab[..., 0], lab[CROP // 4 : -CROP // 4, CROP // 4 : -CROP // 4]
            texture = local_binary_pattern((2.55 * light).astype(np.uint8), 8, 1, "uniform")
            hues = np.histogram(hsv[..., 0], 12, (0, 1), weights=hsv[..., 1])[0]
            sides = np.maximum(np.subtract(each["box"][2:], each["box"][:2]), 1)
            shape = np.log([*(sides / each["size"]), sides.prod(), sides[0] / sides[1]])
            row = [
                *(np.percentile(area, [10, 50, 90], axis=(0, 1)) for area in (lab, middle)),
                *(area.std(axis=(0, 1)) for area in (lab, middle)),
                middle.mean(axis=(0, 1)) - lab.mean(axis=(0, 1)),
                hues,
                np.bincount(texture.astype(int).ravel(), minlength=10),
                hog(light, 6, (CROP // 2, CROP // 2), (2, 2)),
                np.hypot(*np.gradient(light)).mean(),
                shape,
            ]
            rows.append(np.concatenate([np.ravel(values) for values in row]))
        return np.array(rows, np.float32)

    def copy(self, side: int = SHOWN) -> bytes:
        """For workers. It leaves the file's metadata, such as where it was taken, behind."""
        small, buffer = self.image.copy(), io.BytesIO()
        small.thumbnail((side, side))
        small.info.clear()
        small.save(buffer, "JPEG", quality=88)
        return buffer.getvalue()

    def _segments(self) -> list[list[float]]:
        """The boxes of regions of like colour, by Felzenszwalb and Huttenlocher's method."""
        from skimage.measure import regionprops
        from skimage.segmentation import felzenszwalb

        small = self.image.copy()
        small.thumbnail((SEGMENTED, SEGMENTED))
        least = max(1, round(LEAST_SEGMENT * small.width * small.height))
        regions = regionprops(felzenszwalb(np.asarray(small), 150, 0.8, least) + 1)
        largest = sorted(regions, key=lambda region: -region.area)[:MAX_SEGMENTS]
        scale = np.tile(np.divide(self.image.size, small.size), 2)
        boxes = sorted(region.bbox for region in largest)
        return [(scale * [left, top, right, end]).tolist() for top, left, end, right in boxes]


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Converting would clip 16 bits to white.
        values = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray(
            (255 * (values - values.min()) / (np.ptp(values) or 1)).astype("u1")
        )
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
