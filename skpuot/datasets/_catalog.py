"""What each data set holds, where it comes from, and how to recognise it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skpuot.datasets._parsers import (
    Arrays,
    parse_idx,
    parse_libsvm,
    parse_mat,
    parse_table,
)

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
LIBSVM = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets"
MNIST = "https://ossci-datasets.s3.amazonaws.com/mnist"
SURF = (
    "https://raw.githubusercontent.com/jindongwang/transferlearning/"
    "73cb050b7e8b969b9d0ebb04a9377aa033043eb2/code/BDA/data"
)
DECAF = (
    "https://raw.githubusercontent.com/LeiTian-qj/CMMS/"
    "1c7c45b858bd400b25c132d178c8e2f603074afc/data/Office-Caltech10"
)

CHECKSUMS = Path(__file__).with_name("checksums.txt")
# Known values of the data sets whose files have no checksum: see `_cache.fingerprint`.
FINGERPRINTS = {
    "mnist": "8c7aa2ca05405064",
    "mushrooms": "52e511c65b77b56b",
    "pageblocks": "a4b50b02e57d9326",
}

OFFICE_FEATURES = ("surf", "decaf", "resnet50")
OFFICE_COUNTS = {
    "caltech": (151, 110, 100, 138, 85, 128, 133, 94, 87, 97),
    "amazon": (92, 82, 94, 99, 100, 100, 99, 100, 94, 98),
    "webcam": (29, 21, 31, 27, 27, 30, 43, 30, 27, 30),
    "dslr": (12, 21, 12, 13, 10, 24, 22, 12, 8, 23),
}


@dataclass(frozen=True)
class Dataset:
    """One data set. Without ``parse``, it has no public copy to download."""

    name: str
    description: str
    n_features: int
    class_counts: dict[int, int]
    positive: int = 1
    urls: tuple[str, ...] = ()
    parse: Callable[[list[Path]], Arrays] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.class_counts.values()), self.n_features


def _numbered(counts: tuple[int, ...], start: int) -> dict[int, int]:
    return dict(enumerate(counts, start))


def _datasets() -> Iterator[Dataset]:
    yield Dataset(
        "mushrooms",
        "Mushrooms, one-hot encoded by LIBSVM: 1 poisonous, 2 edible. "
        "UCI; Jeff Schlimmer (1987).",
        n_features=112,
        class_counts={1: 3916, 2: 4208},
        urls=(f"{LIBSVM}/binary/mushrooms",),
        parse=partial(parse_libsvm, n_features=112),
    )
    yield Dataset(
        "shuttle",
        "Statlog Shuttle: 43,500 training rows, then 14,500 test rows. "
        "UCI; Jason Catlett, NASA.",
        n_features=9,
        class_counts=_numbered((45586, 50, 171, 8903, 3267, 10, 13), 1),
        urls=tuple(f"{UCI}/statlog/shuttle/shuttle.{end}" for end in ("trn.Z", "tst")),
        parse=parse_table,
    )
    yield Dataset(
        "pageblocks",
        "Blocks of document pages: 1 is text. UCI; Donato Malerba (1995).",
        n_features=10,
        class_counts=_numbered((4913, 329, 28, 88, 115), 1),
        urls=(f"{UCI}/page-blocks/page-blocks.data.Z",),
        parse=parse_table,
    )
    yield Dataset(
        "usps",
        "USPS digits, 16 x 16 pixels in [-1, 1]: 7,291 training rows, then 2,007 "
        "test rows. U.S. Postal Service; Le Cun et al. (1990).",
        n_features=256,
        class_counts=_numbered((1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821), 0),
        positive=0,
        urls=(f"{LIBSVM}/multiclass/usps.bz2", f"{LIBSVM}/multiclass/usps.t.bz2"),
        parse=partial(parse_libsvm, n_features=256, shift=-1),
    )
    yield Dataset(
        "connect4",
        "Connect-4 positions, one-hot encoded: 1 win, 0 draw, -1 loss. "
        "UCI; John Tromp (1995).",
        n_features=126,
        class_counts={-1: 16635, 0: 6449, 1: 44473},
        urls=(f"{LIBSVM}/multiclass/connect-4",),
        parse=partial(parse_libsvm, n_features=126),
    )
    yield Dataset(
        "spambase",
        "Word and character statistics of e-mails: 1 spam, 0 not. "
        "UCI; Hopkins, Reeber, Forman and Suermondt (1999).",
        n_features=57,
        class_counts={0: 2788, 1: 1813},
        urls=(f"{UCI}/spambase/spambase.data",),
        parse=partial(parse_table, delimiter=","),
    )
    yield Dataset(
        "mnist",
        "MNIST digits, 28 x 28 pixels in [0, 255]: 60,000 training rows, then "
        "10,000 test rows. LeCun, Cortes and Burges.",
        n_features=784,
        class_counts=_numbered(
            (6903, 7877, 6990, 7141, 6824, 6313, 6876, 7293, 6825, 6958), 0
        ),
        urls=tuple(
            f"{MNIST}/{part}-{kind}-ubyte.gz"
            for part in ("train", "t10k")
            for kind in ("images-idx3", "labels-idx1")
        ),
        parse=parse_idx,
    )
    for domain in OFFICE_COUNTS:
        yield from _office_caltech(domain)


def _office_caltech(domain: str) -> Iterator[Dataset]:
    images = (
        f"of the {domain} images of Office-Caltech10 (Saenko et al., 2010; "
        "Griffin et al., 2007; Gong et al., 2012). Class 1 is backpack."
    )
    stem = "Caltech10" if domain == "caltech" else domain
    surf = (f"{SURF}/{stem}_SURF_L10.mat",), partial(parse_mat, key="fts")
    decaf = (f"{DECAF}/{domain}_decaf.mat",), partial(parse_mat, key="feas")
    for features, what, n_features, (urls, parse) in [
        ("surf", "Counts of SURF visual words", 800, surf),
        ("decaf", "DeCAF6 features", 4096, decaf),
        ("resnet50", "Pooled ResNet-50 features", 2048, ((), None)),
    ]:
        name = f"office_caltech_{features}_{domain}"
        counts = _numbered(OFFICE_COUNTS[domain], 1)
        yield Dataset(name, f"{what} {images}", n_features, counts, 1, urls, parse)


CATALOG = {dataset.name: dataset for dataset in _datasets()}
