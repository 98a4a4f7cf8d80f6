"""The baseline: an ordinary PyTorch fine-tuning loop, with its images already in memory."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from sklearn.metrics import f1_score
from torch.nn import functional
from torchvision.transforms import v2

from dentflow.images.store import PixelStore

BATCH = 32
LAST_BLOCK = {
    "densenet121": ("features.denseblock4", "features.norm5"),
    "efficientnet_b0": ("blocks.6", "conv_head", "bn2"),
    "resnet50": ("layer4",),
    "mobilenetv2_100": ("blocks.6", "conv_head", "bn2"),
}
AUGMENT = v2.Compose(
    [
        v2.RandomAffine(10, (0.05, 0.05), (0.9, 1.1), interpolation=v2.InterpolationMode.BILINEAR),
        v2.ColorJitter(0.1, 0.1),
    ]
)


def load_images(study: Path, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    cohort = study.parent / "cohorts" / "data"
    samples = pd.read_parquet(cohort / "samples.parquet")
    images = PixelStore(cohort / "pixels", size).read(samples["key"])
    return torch.from_numpy(images)[:, None], torch.tensor(pd.factorize(samples["label"])[0])


class PlainLoop:
    def __init__(self, name, images, labels, channels_last=False, bfloat16=False):
        self.bfloat16 = bfloat16
        self.images, self.labels = images, labels
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.model = timm.create_model(name, pretrained=True, num_classes=int(labels.max()) + 1)
        self.model.requires_grad_(False).eval().to(memory_format=self.layout)
        head = self.model.get_classifier()
        # timm's own start is too large for few classes.
        torch.nn.init.normal_(head.weight, std=0.01)
        torch.nn.init.zeros_(head.bias)
        block = [self.model.get_submodule(part) for part in LAST_BLOCK[name.split(".")[0]]]
        self.phases = {"head": ([head], 1e-3), "finetune": ([head, *block], 1e-4)}
        self.normalise = v2.Normalize(*(self.model.pretrained_cfg[key] for key in ("mean", "std")))

    def begin(self, phase, rows):
        modules, rate = self.phases[phase]
        self.learning = torch.nn.ModuleList(modules).requires_grad_(True)
        self.optimiser = torch.optim.AdamW(self.learning.parameters(), rate, weight_decay=1e-4)
        counts = self.labels[rows].bincount()
        self.class_weights = len(rows) / (len(counts) * counts)

    def forward(self, images):
        batch = self.normalise(images.expand(-1, 3, -1, -1))
        return self.model(batch.contiguous(memory_format=self.layout))

    def step(self, rows):
        self.learning.train()
        images = torch.stack([AUGMENT(image) for image in self.images[rows]])
        with torch.autocast("cpu", enabled=self.bfloat16):
            logits = self.forward(images).float()
        self.optimiser.zero_grad()
        functional.cross_entropy(logits, self.labels[rows], self.class_weights).backward()
        self.optimiser.step()

    @torch.no_grad()
    def outputs(self, rows):
        self.model.eval()
        return torch.cat([self.forward(self.images[batch]) for batch in rows.split(BATCH)])

    def fit(self, train, validation, epochs):
        """Run every epoch, and keep the best on the validation images."""
        best, kept = -np.inf, None
        for phase, count in epochs.items():
            self.begin(phase, train)
            for _ in range(count):
                for batch in train[torch.randperm(len(train))].split(BATCH):
                    self.step(batch)
                called = self.outputs(validation).argmax(1)
                score = f1_score(self.labels[validation], called, average="macro")
                if score > best:
                    best, kept = score, copy.deepcopy(self.model.state_dict())
        self.model.load_state_dict(kept)
