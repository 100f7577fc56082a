"""Time SPDL's threads on photographs, with its own FFmpeg decoder and with Pillow.

usage: python -m peers.spdl DATA_DIR photos|imagenet|large_photos|large_photos_reduced
"""

import io
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spdl.io
from PIL import Image
from spdl.pipeline import PipelineBuilder

from .passes import CORES, median_rate, report
from .photo_recipes import RECIPES, SIDE, finished, jpegs, random_box, with_pillow

Decode = Callable[[str, bytes, np.random.Generator], Any]


def with_ffmpeg(workload: str, jpeg: bytes, rng: np.random.Generator) -> Any:
    width, height = Image.open(io.BytesIO(jpeg)).size
    left, top, across, down = random_box(width, height, rng)
    filters = [f"crop={across}:{down}:{left}:{top}", f"scale={SIDE}:{SIDE}:flags=bilinear"]
    filters += ["hflip"] if rng.random() < 0.5 else []
    pixels = spdl.io.load_image(jpeg, filter_desc=",".join([*filters, "format=rgb24"]))
    return finished(workload, spdl.io.to_numpy(pixels))


def one_pass(workload: str, images: list[bytes], decode: Decode) -> int:
    rng = np.random.default_rng()
    pipeline = (
        PipelineBuilder()
        .add_source(rng.permutation(len(images)))
        .pipe(lambda index: decode(workload, images[index], rng), concurrency=2 * CORES)
        .aggregate(RECIPES[workload].batch)
        .pipe(np.stack)
        .add_sink(4)
        .build(num_threads=CORES)
    )
    with pipeline.auto_stop():
        count = sum(len(batch) for batch in pipeline)
    if count != len(images):  # SPDL logs a failure, and goes on.
        sys.exit(f"SPDL gave {count} of {len(images)} images.")
    return count


def main() -> None:
    data, workload = sys.argv[1:]
    images = list(jpegs(Path(data), RECIPES[workload].files))
    forms = {
        decode.__name__: median_rate(partial(one_pass, workload, images, decode))
        for decode in (with_ffmpeg, with_pillow)
    }
    report(workload, forms)


if __name__ == "__main__":
    main()
