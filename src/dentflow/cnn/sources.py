"""Where training gets the trunk's activations: computed on demand, or read from the bank.

Nothing here is fitted or sees a label, so all folds and seeds can share one bank.
"""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch

from dentflow.cnn.augment import render_views
from dentflow.cnn.device import to_device
from dentflow.cnn.network import Network
from dentflow.cnn.passes import batches, in_passes
from dentflow.cnn.settings import PLAIN_VIEW, Augmentation
from dentflow.common.console import progress
from dentflow.common.files import atomic
from dentflow.images.store import HeldPixels, PixelStore

_GPU_IMAGES_PER_PASS = 16
_CHECKSUM_BYTES = 4


def _checksum(values: bytes | memoryview) -> bytes:
    return zlib.crc32(values).to_bytes(_CHECKSUM_BYTES)


class Stream:
    """Runs the trunk for each request."""

    def __init__(
        self, network: Network, pixels: PixelStore | HeldPixels, augmentation: Augmentation
    ) -> None:
        self.network, self.pixels, self.augmentation = network, pixels, augmentation
        self.view_count = augmentation.count
        self.is_for_training = augmentation.purpose == "training"
        self.embedding_size = network.embedding_size if self.is_for_training else 0
        # On a CPU one image a pass stays in cache, and no result depends on its neighbours.
        self.images_per_pass = _GPU_IMAGES_PER_PASS if network.device.type == "cuda" else 1

    def prepare(self, keys: Sequence[str]) -> None:
        """Get ready to serve these images many times. Call it before the tail has learned."""

    def activations(self, keys: Sequence[str], views: Sequence[int]) -> torch.Tensor:
        device = self.network.device
        images = to_device(self.pixels.read(keys), device)
        rendered = render_views(images, keys, views, self.augmentation)
        # The plain view is also what is scored, so it keeps its precision.
        is_rough = np.not_equal(views, PLAIN_VIEW) & self.network.bfloat16 & self.is_for_training
        shape = (len(keys), *self.network.activation_shape)
        activations = torch.empty(shape, dtype=torch.float16, device=device)
        for training in set(is_rough.tolist()):
            rows = to_device(np.flatnonzero(is_rough == training), device)
            trunk = partial(self.network.activations, training=training)
            activations[rows] = torch.cat(in_passes(trunk, rendered[rows], len(rows)))
        return activations

    def embeddings(self, keys: Sequence[str]) -> torch.Tensor:
        """Pretrained embeddings (images, views, features). Ask before the tail has learned."""
        return torch.cat(
            in_passes(lambda some: self._all_views(some)[1], keys, self.images_per_pass)
        )

    def plain_embeddings(self, keys: Sequence[str]) -> np.ndarray:
        """Likewise, of the images as they are."""
        return torch.cat(in_passes(self._plain, keys, 16)).cpu().numpy()

    def _plain(self, keys: Sequence[str]) -> torch.Tensor:
        return self.network.embed(self.activations(keys, [PLAIN_VIEW] * len(keys)))

    @torch.no_grad()
    def _all_views(self, keys: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        views = list(range(self.view_count))
        repeated = [key for key in keys for _ in views]
        activations = Stream.activations(self, repeated, views * len(keys))
        embeddings = torch.empty(len(activations), 0)
        if self.embedding_size:
            embeddings = torch.cat(in_passes(self.network.embed, activations, len(activations)))
        shape = (len(keys), self.view_count)
        return activations.unflatten(0, shape), embeddings.unflatten(0, shape)


class Bank(Stream):
    """Keeps all views of an image in one file: its embeddings, its activations and a checksum."""

    def __init__(
        self, network: Network, pixels: PixelStore, augmentation: Augmentation, folder: Path
    ) -> None:
        super().__init__(network, pixels, augmentation)
        self.folder = folder
        self._embedding_bytes = 4 * self.view_count * self.embedding_size
        activation_bytes = 2 * self.view_count * int(np.prod(network.activation_shape))
        self.bytes_per_image = self._embedding_bytes + activation_bytes + _CHECKSUM_BYTES
        self._sound: set[str] = set()

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.bin"

    def missing(self, keys: Sequence[str]) -> list[str]:
        """A damaged file counts as missing. A sound one is read for this only once."""
        return [key for key in dict.fromkeys(keys) if not self._is_sound(key)]

    def _is_sound(self, key: str) -> bool:
        if key not in self._sound and self.path(key).exists():
            stored = memoryview(self.path(key).read_bytes())
            values, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
            if len(stored) == self.bytes_per_image and checksum == _checksum(values):
                self._sound.add(key)
        return key in self._sound

    def fill(self, keys: Sequence[str], workers: int = 1) -> None:
        """Add the images that the bank lacks. The network must still be the pretrained one."""
        passes = list(batches(self.missing(keys), self.images_per_pass))
        with ThreadPoolExecutor(workers) as pool:
            for _ in progress(pool.map(self._add, passes), "Activation bank", len(passes)):
                pass

    def _add(self, keys: Sequence[str]) -> None:
        if not self.missing(keys):  # another job was quicker
            return
        activations, embeddings = (part.cpu().numpy() for part in self._all_views(keys))
        for key, activation, embedding in zip(keys, activations, embeddings, strict=True):
            values = embedding.tobytes() + activation.tobytes()
            with atomic(self.path(key)) as temporary:
                temporary.write_bytes(values + _checksum(values))
            self._sound.add(key)

    def prepare(self, keys: Sequence[str]) -> None:
        self.fill(keys)  # the bank is only a cache, which a user may have deleted

    def activations(self, keys: Sequence[str], views: Sequence[int]) -> torch.Tensor:
        if self.missing(keys):
            return super().activations(keys, views)
        rows = np.empty((len(keys), *self.network.activation_shape), np.float16)
        for row, key, view in zip(rows, keys, views, strict=True):
            self._read_into(row, key, self._embedding_bytes + view * row.nbytes)
        return to_device(rows, self.network.device)

    def embeddings(self, keys: Sequence[str]) -> torch.Tensor:
        rows = np.empty((len(keys), self.view_count, self.embedding_size), np.float32)
        for row, key in zip(rows, keys, strict=True):
            self._read_into(row, key, 0)
        return torch.from_numpy(rows).to(self.network.device)

    def _plain(self, keys: Sequence[str]) -> torch.Tensor:
        return self.embeddings(keys)[:, PLAIN_VIEW].clone()

    def _read_into(self, row: np.ndarray, key: str, offset: int) -> None:
        with self.path(key).open("rb", buffering=0) as file:
            file.seek(offset)
            if file.readinto(row.data) != row.nbytes:
                raise OSError(f"{self.path(key)} was cut short while it was in use")
