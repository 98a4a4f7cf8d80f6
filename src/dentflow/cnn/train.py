"""The one trainer: head first, then the unfrozen layers, keeping the best validation epoch."""

import copy
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from dentflow.cnn.device import to_device
from dentflow.cnn.losses import LOSSES, Loss
from dentflow.cnn.passes import batches, in_passes
from dentflow.cnn.resume import Resume
from dentflow.cnn.settings import PLAIN_VIEW, Training
from dentflow.cnn.sources import Stream
from dentflow.cnn.steps import Stepper
from dentflow.common.errors import InputError
from dentflow.common.objectives import Objective

log = logging.getLogger(__name__)
_AVERAGED_EPOCHS = 4


@dataclass(frozen=True)
class Examples:
    """Images by content key, with their labels as the objective has them."""

    keys: Sequence[str]
    labels: Sequence[Any]
    objective: Objective = "classes"

    def loss(self, device: torch.device) -> Loss:
        return LOSSES[self.objective](self.on(device))

    def on(self, device: torch.device) -> torch.Tensor:
        return torch.tensor(np.array(self.labels), device=device)


@dataclass(frozen=True)
class _Feed:
    """How the embeddings of some rows' views come about."""

    read: Callable[[np.ndarray, np.ndarray], torch.Tensor]
    embed: Callable[[torch.Tensor, bool], torch.Tensor]  # of what was read; is it for a step?


def train_network(
    source: Stream,
    classes: list[str],
    train: Examples,
    validation: Examples,
    settings: Training,
    seed: int,
    resume: Resume | None = None,
) -> list[dict[str, Any]]:
    """Train `source.network` in place, and return one record for each epoch."""
    torch.manual_seed(seed)
    source.prepare([*train.keys, *validation.keys])
    source.network.new_head(classes, settings.dropout)
    return _Trainer(source, train, validation, settings, seed, resume).run()


class _RunningAverage:
    """Weights averaged over the last few epochs. They validate better than any single epoch's."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.live = [parameter.data for parameter in module.parameters()]
        self.average = [value.clone() for value in self.live]
        self.count = 0

    def state_dict(self) -> dict[str, Any]:
        return {"average": self.average, "count": self.count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.count = state["count"]
        for average, saved in zip(self.average, state["average"], strict=True):
            average.copy_(saved)

    @contextmanager
    def updated_and_applied(self) -> Iterator[None]:
        self.count += 1
        saved = [value.clone() for value in self.live]
        for value, average in zip(self.live, self.average, strict=True):
            value.copy_(average.lerp_(value, 1 / min(self.count, _AVERAGED_EPOCHS)))
        yield
        for value, before in zip(self.live, saved, strict=True):
            value.copy_(before)


class _Trainer:
    def __init__(
        self,
        source: Stream,
        train: Examples,
        validation: Examples,
        settings: Training,
        seed: int,
        resume: Resume | None,
    ) -> None:
        self.source, self.network, self.settings = source, source.network, settings
        self.seed, self.resume = seed, resume
        self.keys = [*train.keys, *validation.keys]
        device = self.network.device
        self.loss = train.loss(device)
        self.labels = self.loss.targets(torch.cat([train.on(device), validation.on(device)]))
        self.score_column = f"validation_{self.loss.score_name}"
        self.train_rows = np.arange(len(train.keys))
        self.validation_rows = np.arange(len(train.keys), len(self.keys))
        self.first_views = np.random.default_rng(seed).integers(1000, size=len(train.keys))
        self.history: list[dict[str, Any]] = []
        self.best_epoch = 0
        self.best_state: dict[str, torch.Tensor] = {}

    def run(self) -> list[dict[str, Any]]:
        saved = self.resume.load(self.network.device) if self.resume else None
        if saved is None:
            self._train_head()
            self.network.learners().load_state_dict(self.best_state)
        self._finetune(saved)
        self.network.learners().load_state_dict(self.best_state)
        self.network.learners().requires_grad_(False)
        self.network.head.rescale(self.loss.scale, self.loss.shift)
        precision = self.network.training_precision
        return [
            record | {"kept": record["epoch"] == self.best_epoch, "precision": precision}
            for record in self.history
        ]

    def _train_head(self) -> None:
        """The tail has not changed yet, so the head learns from stored embeddings."""
        started = time.perf_counter()
        embeddings = self.source.embeddings(self.keys)
        count, views = len(self.train_rows), self.source.view_count
        self.network.head.start_from_regression(
            embeddings[:count].flatten(0, 1),
            self.labels[:count].repeat_interleave(views, dim=0),
            self.loss.weights,
            self.settings.head_penalty * self.loss.pace**2,
            self.loss.criterion,
        )

        def read(rows: np.ndarray, views: np.ndarray) -> torch.Tensor:
            return embeddings[tuple(to_device(np.stack([rows, views]), embeddings.device))]

        feed = _Feed(read, lambda stored, _: stored)
        self._close_epoch("start", feed, self._evaluate(feed, self.train_rows)[0], started)
        self._run_phase("head", feed, self.settings.head_epochs, self.settings.head_lr, views)

    def _finetune(self, saved: dict[str, Any] | None) -> None:
        def read(rows: np.ndarray, views: np.ndarray) -> torch.Tensor:
            return self.source.activations([self.keys[row] for row in rows], views.tolist())

        epochs, views = self.settings.finetune_epochs, self.source.view_count
        if self.network.unfreeze == "all" and views > 1:
            views = max(views, epochs)  # with nothing to reuse, new views cost nothing
        self.network.tail.requires_grad_(True)
        feed = _Feed(read, self.network.embed)
        self._run_phase("finetune", feed, epochs, self.settings.finetune_lr, views, saved)

    def _run_phase(
        self,
        phase: str,
        feed: _Feed,
        epochs: int,
        rate: float,
        views: int,
        saved: dict[str, Any] | None = None,
    ) -> None:
        learning = [p for p in self.network.learners().parameters() if p.requires_grad]
        step = Stepper(
            lambda inputs: feed.embed(inputs, True),
            self.network.head,
            lambda embeddings, labels: self.loss(self.network.head(embeddings), labels),
            [learning],
            weight_decay=self.settings.weight_decay,
        )
        average = _RunningAverage(self.network.learners())
        parts: dict[str, Any] = {
            "learners": self.network.learners(),
            "optimiser": step.optimiser,
            "average": average,
        }
        if saved is not None:
            for name, part in parts.items():
                part.load_state_dict(saved[name])
            self.history, self.best_epoch, self.best_state = saved["progress"]
            log.info(f"Resuming after epoch {len(self.history) - 1}")
        while not self._is_over(phase, epochs):
            if self.resume and phase == "finetune":  # the head's epochs take no time
                state = {name: part.state_dict() for name, part in parts.items()}
                state["progress"] = (self.history, self.best_epoch, self.best_state)
                self.resume.save(state, self.network.device)
            epoch = len(self.history)
            started = time.perf_counter()
            order = np.random.default_rng([self.seed, epoch]).permutation(self.train_rows)
            total = torch.zeros((), device=self.network.device)
            self.network.head.train()
            for batch in batches(order.tolist(), self.settings.batch_size):
                rows = np.array(batch)
                inputs = feed.read(rows, (self.first_views[rows] + epoch) % views)
                labels = self.labels[to_device(rows, self.network.device)]
                total += step([rate], inputs, labels) * len(rows)
            self.network.head.eval()
            with average.updated_and_applied():
                self._close_epoch(phase, feed, total.item() / len(order), started)

    def _is_over(self, phase: str, epochs: int) -> bool:
        scores = [done[self.score_column] for done in self.history if done["phase"] == phase]
        waited = len(scores) - 1 - int(np.argmax(scores)) if scores else 0
        return len(scores) == epochs or (phase == "finetune" and waited >= self.settings.patience)

    @torch.no_grad()
    def _evaluate(self, feed: _Feed, rows: np.ndarray) -> tuple[float, float]:
        """Loss and score on the plain views."""

        def score(some: np.ndarray) -> torch.Tensor:
            inputs = feed.read(some, np.full(len(some), PLAIN_VIEW))
            return self.network.head(feed.embed(inputs, False))

        logits = torch.cat(in_passes(score, rows, self.settings.batch_size))
        labels = self.labels[rows]
        judged = self.loss.score(logits.cpu().numpy(), labels.cpu().numpy())
        return self.loss(logits, labels).item(), judged

    def _close_epoch(self, phase: str, feed: _Feed, train_loss: float, started: float) -> None:
        epoch = len(self.history)
        if not np.isfinite(train_loss):
            raise InputError(f"training diverged in epoch {epoch}; lower `{phase}_lr`")
        loss, score = self._evaluate(feed, self.validation_rows)
        if not self.history or score > self.history[self.best_epoch][self.score_column]:
            self.best_epoch = epoch
            self.best_state = copy.deepcopy(self.network.learners().state_dict())
        seconds = time.perf_counter() - started
        self.history.append(
            {
                "epoch": epoch,
                "phase": phase,
                "train_loss": train_loss,
                "validation_loss": loss,
                self.score_column: score,
                "seconds": seconds,
            }
        )
        log.info(
            f"Epoch {epoch} ({phase}): loss {train_loss:.3f}, "
            f"validation loss {loss:.3f}, {self.loss.score_name} {score:.3f}, {seconds:.1f} s"
        )
