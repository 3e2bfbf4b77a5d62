"""Derive ResNet-50 features from the images of one Office-Caltech10 domain.

    pip install torch transformers pillow
    python datasets/resnet50_features.py images/webcam \\
        ~/skpuot_data/office_caltech_resnet50_webcam.npz

The image folder holds one folder per class. In alphabetical order, these become the
labels 1 to 10.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from tqdm.auto import tqdm
from transformers import ResNetModel

N_CLASSES = 10
SHORT_SIDE, CROP = 256, 224
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], dtype=np.float32)


def list_images(folder: Path) -> tuple[list[Path], np.ndarray]:
    """The JPEG files in sorted order, and their labels."""
    paths = [
        path
        for path in sorted(folder.glob("[!.]*/[!.]*"))
        if path.suffix.lower() in (".jpg", ".jpeg")
    ]
    classes, labels = np.unique([p.parent.name for p in paths], return_inverse=True)
    if len(classes) != N_CLASSES:
        raise SystemExit(
            f"{folder} must hold {N_CLASSES} folders of JPEG files, one per class; "
            f"found {len(classes)}."
        )
    return paths, (labels + 1).astype(np.uint8)


def read_pixels(path: Path) -> torch.Tensor:
    """Resize, crop the centre and standardise, as for ImageNet."""
    with Image.open(path) as file:
        image = file.convert("RGB")
    width, height = (round(side * SHORT_SIDE / min(image.size)) for side in image.size)
    image = image.resize((width, height), Image.Resampling.BICUBIC)
    left, top = (width - CROP) // 2, (height - CROP) // 2
    image = image.crop((left, top, left + CROP, top + CROP))
    pixels = np.asarray(image, dtype=np.float32) / 255
    pixels = (pixels - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return torch.from_numpy(pixels).permute(2, 0, 1)


@torch.inference_mode()
def derive_features(paths: list[Path], model_name: str) -> np.ndarray:
    """The pooled output for each image, rounded to float16."""
    model = ResNetModel.from_pretrained(model_name).eval()
    rows = [model(read_pixels(path)[None]).pooler_output for path in tqdm(paths)]
    return torch.cat(rows).flatten(1).numpy().astype(np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path, help="the folder of one domain")
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument(
        "--model",
        default="microsoft/resnet-50",
        help="a name on Hugging Face, or a folder (default: %(default)s)",
    )
    options = parser.parse_args()
    paths, y = list_images(options.images)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(options.output, X=derive_features(paths, options.model), y=y)


if __name__ == "__main__":
    main()
