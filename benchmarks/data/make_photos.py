"""Makes 1,000 JPEGs of about ImageNet's sizes. Usage: python make_photos.py FOLDER

They are seeded crops of seven photographs that scikit-image and scikit-learn ship.
"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

COUNT = 1000
SIZES = [(500, 375)] * 5 + [(500, 333)] * 2 + [(375, 500), (333, 500), (500, 500)]
SOURCES = [files("sklearn") / "datasets" / "images" / name for name in ("china.jpg", "flower.jpg")]
SOURCES += [
    files("skimage") / "data" / name
    for name in ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
]


def crop(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    width, height = SIZES[random.integers(len(SIZES))]
    scale = min(photo.width / width, photo.height / height) * random.uniform(0.7, 0.99)
    left = random.uniform(0, photo.width - width * scale)
    top = random.uniform(0, photo.height - height * scale)
    box = (left, top, left + width * scale, top + height * scale)
    pixels = np.asarray(photo.resize((width, height), Image.Resampling.BICUBIC, box), np.int16)
    # Resampling smooths a picture. Grain brings its file back to a photograph's size.
    grain = random.integers(-5, 6, (height, width, 1), np.int16)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng([1729, 0])
    photos = [Image.open(str(source)).convert("RGB") for source in SOURCES]
    for index in range(COUNT):
        subsampling = "4:2:0" if index % 4 == 0 else "4:4:4"
        crop(photos[index % len(photos)], random).save(
            folder / f"{index:04d}.jpg", quality=96, subsampling=subsampling, optimize=True
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
