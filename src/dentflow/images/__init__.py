"""Reading images, and the prepared copies that networks train on."""

from dentflow.images.radiograph import read_radiograph

__all__ = ["read_radiograph"]
