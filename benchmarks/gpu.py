"""The PyTorch losses on a CUDA GPU: results, copies, and where the time goes."""

import time

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile

from alphacut import FuzzyLabels, losses
from alphacut.torch import CredalLoss, FuzzyLoss, LabelRelaxationLoss
from benchmarks._common import print_table

N_FEATURES, N_HIDDEN, N_CLASSES = 128, 512, 10
MODULES = [
    *(
        FuzzyLoss(loss, aggregate, reduction="none")
        for loss in ("log", "hinge", "squared", "ordinal")
        for aggregate in ("min", "mean", "max", 0.5)
    ),
    CredalLoss(reduction="none"),
    LabelRelaxationLoss(n_levels=None, reduction="none"),
]


def random_batch(n_rows, n_columns, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    values = torch.randn(n_rows, n_columns, generator=generator, dtype=dtype)
    degrees = torch.rand(n_rows, N_CLASSES, generator=generator, dtype=dtype) ** 3
    return values, degrees / degrees.amax(dim=1, keepdim=True)


def value_and_gradient(module, logits, degrees):
    logits = logits.clone().requires_grad_()
    values = module(logits, degrees)
    return torch.cat([values[:, None], *torch.autograd.grad(values.sum(), logits)], 1)


def agreement():
    rows = []
    for dtype in (torch.float64, torch.float32):
        batch = random_batch(4096, N_CLASSES, dtype)
        moved = [tensor.cuda() for tensor in batch]
        gaps = [
            (value_and_gradient(m, *moved).cpu() - value_and_gradient(m, *batch))
            .abs()
            .max()
            .item()
            for m in MODULES
        ]
        rows.append(
            {"type": dtype, "losses": len(gaps), "largest gap from the CPU": max(gaps)}
        )
    print_table(rows)


def copies():
    """Count copies between host and GPU; a deliberate one shows that they are seen."""
    batch = [tensor.cuda() for tensor in random_batch(4096, N_CLASSES)]

    def count(work):
        with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as seen:
            work()
            torch.cuda.synchronize()
        names = [event.name for event in seen.events()]
        return {way: sum(way in name for name in names) for way in ("DtoH", "HtoD")}

    def all_losses():
        # In this mode, anything that makes the host wait for the GPU raises an error.
        torch.cuda.set_sync_debug_mode("error")
        for module in MODULES:
            value_and_gradient(module, *batch)
        torch.cuda.set_sync_debug_mode("default")

    print_table(
        [
            {"work": "every loss, forward and backward", **count(all_losses)},
            {"work": "control: there and back", **count(lambda: batch[0].cpu().cuda())},
        ]
    )


def microseconds(step, n_steps=100):
    rounds = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(n_steps):
            step()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / n_steps * 1e6)
    return float(np.median(rounds[1:]))


def training_step(device, backward):
    """Return a function that takes one Adam step on a batch, wherever that lies."""
    network = torch.nn.Sequential(
        torch.nn.Linear(N_FEATURES, N_HIDDEN),
        torch.nn.ReLU(),
        torch.nn.Linear(N_HIDDEN, N_CLASSES),
    ).to(device)
    optimizer = torch.optim.Adam(network.parameters())

    def step(features, target):
        optimizer.zero_grad()
        backward(network(features.to(device)), target)
        optimizer.step()

    return step


def costs(batch_size):
    host = random_batch(batch_size, N_FEATURES)
    gpu = [tensor.cuda() for tensor in host]
    labels, classes = FuzzyLabels(host[1].numpy()), gpu[1].argmax(dim=1)
    fuzzy = FuzzyLoss()

    def on_device(logits, degrees):
        fuzzy(logits, degrees.to(logits.device)).backward()

    def on_host(logits, labels):
        gradient = losses.fuzzy_loss_gradient(logits.detach().cpu().numpy(), labels)
        logits.backward(torch.as_tensor(gradient / batch_size).to(logits))

    def precise(logits, classes):
        torch.nn.functional.cross_entropy(logits, classes).backward()

    def timing(device, backward, *batch):
        step = training_step(device, backward)
        return microseconds(lambda: step(*batch), 100 if batch_size < 10_000 else 10)

    return {
        "batch": batch_size,
        "data on the GPU": timing("cuda", on_device, *gpu),
        "batch copied each step": timing("cuda", on_device, *host),
        "the copy alone": microseconds(lambda: [tensor.cuda() for tensor in host]),
        "loss on the host": timing("cuda", on_host, gpu[0], labels),
        "cross-entropy": timing("cuda", precise, gpu[0], classes),
        "CPU only": timing("cpu", on_device, *host),
    }


def main():
    threads = torch.get_num_threads()
    print(f"{torch.cuda.get_device_name()}, {threads} threads, {torch.__version__}\n")
    agreement()
    copies()
    print("Microseconds for one training step:\n")
    print_table([costs(batch_size) for batch_size in (32, 256, 4096, 65_536)])


if __name__ == "__main__":
    main()
