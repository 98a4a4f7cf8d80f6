"""The peer on a GPU: a tuned PyTorch loop, without an activation bank.

Its images stay on the device, and are augmented there. A whole step is one CUDA graph, in bfloat16
and channels last, with a fused optimiser and cuDNN's fastest kernels, repeatable or not.
"""

import timm
import torch
from harness import best_time
from plain_loop import BATCH, LAST_BLOCK
from torch.nn import functional

from dentflow.cnn.norms import folded, watched_pairs

SIZE, CLASSES, STEPS = 224, 4, 100


def augmented(images):
    draws = torch.rand(len(images), 8, device="cuda") * 0.2 - 0.1
    moves = torch.eye(2, 3, device="cuda") + draws[:, :6].view(-1, 2, 3)
    grid = functional.affine_grid(moves, list(images.shape), align_corners=False)
    moved = functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)
    return moved * (1 + draws[:, 6, None, None, None]) + draws[:, 7, None, None, None]


def graphed_seconds(action):
    for _ in range(3):
        action()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        action()

    def replay():
        for _ in range(STEPS):
            graph.replay()
        torch.cuda.synchronize()

    return best_time(replay) / STEPS


def seconds_per_batch(architecture):
    """Of scoring, and of a step of each phase. They do not depend on weights or pixels."""
    torch.backends.cudnn.benchmark = True
    model = timm.create_model(architecture, num_classes=CLASSES).requires_grad_(False).eval()
    head = model.get_classifier()
    block = torch.nn.ModuleList(map(model.get_submodule, LAST_BLOCK[architecture]))
    with watched_pairs(model) as pairs:
        model(torch.rand(1, 3, SIZE, SIZE))
    replaced = folded([pair for pair in pairs if set(block.modules()).isdisjoint(pair)])
    for name, module in list(model.named_modules()):
        if id(module) in replaced:
            model.set_submodule(name, replaced[id(module)])
    model.requires_grad_(False).to("cuda", memory_format=torch.channels_last)
    images = torch.rand(BATCH, 1, SIZE, SIZE, device="cuda")
    labels = torch.arange(BATCH, device="cuda") % CLASSES

    def logits(batch):
        batch = ((batch.expand(-1, 3, -1, -1) - 0.5) / 0.25).to(memory_format=torch.channels_last)
        with torch.autocast("cuda", torch.bfloat16):
            return model(batch).float()

    def step_seconds(*modules):
        learning = torch.nn.ModuleList(modules).requires_grad_(True).parameters()
        optimiser = torch.optim.AdamW(learning, 1e-4, fused=True, capturable=True)

        def step():
            optimiser.zero_grad()
            functional.cross_entropy(logits(augmented(images)), labels).backward()
            optimiser.step()

        return graphed_seconds(step)

    scoring = graphed_seconds(lambda: logits(images))
    return {"scoring": scoring, "head": step_seconds(head), "finetune": step_seconds(head, block)}
