"""Training a tiny network on a few phantoms."""

import torch

from dentflow.cnn.network import Network
from dentflow.cnn.settings import Augmentation, Training
from dentflow.cnn.sources import Bank, Stream
from dentflow.cnn.train import Examples, train_network

CPU = torch.device("cpu")
CLASSES = ["Healthy", "Crowned"]


def open_source(pretrained, images, bank=None, unfreeze="last_block", device=CPU, bfloat16=True):
    parts = (
        Network.pretrained(pretrained, unfreeze, device, bfloat16),
        images[0],
        Augmentation(views=2),
    )
    return Bank(*parts, bank) if bank else Stream(*parts)


def fit(source, keys, seed=0, **settings):
    train, validation = Examples(keys[:32], [0, 1] * 16), Examples(keys[32:], [0, 1] * 8)
    settings = Training(**{"head_epochs": 1, "finetune_epochs": 2, "batch_size": 8} | settings)
    return train_network(source, CLASSES, train, validation, settings, seed)


def losses(history):
    return [epoch["validation_loss"] for epoch in history]
