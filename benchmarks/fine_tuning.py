"""The peer of `auto` on images: ConvNeXt-tiny with every layer trained, in a tuned PyTorch loop.

It has the same images, memory layout, fused optimiser and bfloat16 as dentflow, and learns from
every patient outside the test fold.
"""

import math

import timm
import torch
from torch import nn
from torch.nn import functional
from torchvision.transforms import v2

from dentflow.cnn.device import has_bfloat16, mixed_precision

MODEL, SIZE, EPOCHS, BATCH = "convnext_tiny.fb_in22k", 128, 8, 16
RATES = [1e-4, 2e-3]  # of the backbone, and of the head
AUGMENT = v2.Compose(
    [
        v2.RandomHorizontalFlip(),
        v2.RandomAffine(10, (0.05, 0.05), (0.9, 1.1), interpolation=v2.InterpolationMode.BILINEAR),
        v2.ColorJitter(0.2, 0.2),
    ]
)


def fine_tuned_probabilities(images, labels, test_images, seed=0):
    """Images are (n, 1, side, side) in 0..1."""
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    labels = labels.to(device)
    backbone = timm.create_model(MODEL, pretrained=True, num_classes=0, drop_path_rate=0.1)
    counts = labels.bincount()
    linear = nn.Linear(backbone.num_features, len(counts))
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    head = nn.Sequential(nn.BatchNorm1d(backbone.num_features), nn.Dropout(0.2), linear)
    model = nn.Sequential(backbone, head).to(device, memory_format=torch.channels_last)
    normalise = v2.Normalize(*(backbone.pretrained_cfg[key] for key in ("mean", "std")))

    def logits(batch):
        batch = normalise(batch.expand(-1, 3, -1, -1)).to(device, memory_format=torch.channels_last)
        with mixed_precision(device, has_bfloat16(device)):
            return model(batch).float()

    groups = [{"params": part.parameters()} for part in (backbone, head)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    steps = math.ceil(len(labels) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATES, total_steps=EPOCHS * steps)
    weights = len(labels) / (len(counts) * counts)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(labels)).tensor_split(steps):
            batch = torch.stack([AUGMENT(image) for image in images[rows]])
            optimiser.zero_grad()
            functional.cross_entropy(logits(batch), labels[rows], weights).backward()
            optimiser.step()
            schedule.step()
    model.eval()
    with torch.no_grad():
        scores = torch.cat([logits(batch) for batch in test_images.split(BATCH)])
    return scores.softmax(1).cpu().numpy()
