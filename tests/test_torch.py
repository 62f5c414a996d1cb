import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from alphacut import FuzzyLabels, InputError, losses

torch = pytest.importorskip("torch")

from alphacut.torch import (  # noqa: E402
    CredalLoss,
    FuzzyLoss,
    LabelRelaxationLoss,
    as_degrees,
)

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
RNG = np.random.default_rng(0)
SCORES = RNG.normal(size=(40, 6))
DEGREES = RNG.choice([0, 0.1, 0.6, 1], (40, 6))
DEGREES[np.arange(40), RNG.integers(6, size=40)] = 1
MODULES = [FuzzyLoss(), FuzzyLoss("hinge", 0.5), FuzzyLoss("ordinal"), CredalLoss()]


def value_and_gradient(module, device, target=DEGREES):
    logits = torch.tensor(SCORES, device=device, requires_grad=True)
    values = module(logits, torch.tensor(target, device=device))
    values.sum().backward()
    return values.detach().cpu().numpy(), logits.grad.cpu().numpy()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("aggregate", ["min", "mean", "max", 0.3])
@pytest.mark.parametrize("loss", ["log", "hinge", "squared", "ordinal"])
def test_fuzzy_loss_equals_numpy(loss, aggregate, device):
    values, gradient = value_and_gradient(FuzzyLoss(loss, aggregate, "none"), device)
    precise = losses.precise_losses(SCORES, loss)
    assert_allclose(values, losses.fuzzy_loss(precise, DEGREES, aggregate))
    expected = losses.fuzzy_loss_gradient(SCORES, DEGREES, loss, aggregate)
    assert_allclose(gradient, expected, atol=1e-12)


@pytest.mark.parametrize("device", DEVICES)
def test_credal_losses_equal_numpy(device):
    p, positions = softmax(SCORES, axis=1), DEGREES.argmax(axis=1)
    relaxed = FuzzyLabels.from_labels(positions, classes=range(6), noise=0.2)
    for module, target, labels in [
        (CredalLoss(reduction="none"), DEGREES, DEGREES),
        (LabelRelaxationLoss(0.2, reduction="none"), positions, relaxed),
    ]:
        values, gradient = value_and_gradient(module, device, target)
        assert_allclose(values, losses.credal_loss(p, labels), atol=1e-12)
        assert_allclose(gradient, p - losses.credal_projection(p, labels), atol=1e-12)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_precise_labels_give_cross_entropy(reduction):
    logits, target = torch.tensor(SCORES), torch.tensor(DEGREES.argmax(axis=1))
    expected = torch.nn.functional.cross_entropy(logits, target, reduction=reduction)
    assert_allclose(FuzzyLoss(reduction=reduction)(logits, target), expected)


@pytest.mark.parametrize("module", MODULES)
def test_no_value_is_read_on_the_host(module):
    # Tensors on the meta device hold no values, so any read or copy would raise.
    logits = torch.empty(8, 5, device="meta", requires_grad=True)
    module(logits, torch.empty(8, 5, device="meta")).backward()
    assert logits.grad.device.type == "meta"


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_confident_logits_stay_finite(module, dtype):
    logits = torch.tensor(300 * SCORES, dtype=dtype, requires_grad=True)
    value = module(logits, as_degrees(DEGREES))
    value.backward()
    assert value.isfinite()
    assert logits.grad.isfinite().all()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (torch.tensor([0, 3]), "Row 1: the label is 3"),
        (torch.tensor([[1, 0, 0], [0.5, 0.5, 0]]), "Row 1.*as_degrees"),
        (torch.ones(2, 2), "shape"),
        (torch.ones(2, 3, device="meta"), "meta"),
        (FuzzyLabels(np.ones((2, 3))), "as_degrees"),
    ],
)
def test_bad_targets(target, message):
    with pytest.raises(InputError, match=message):
        FuzzyLoss()(torch.zeros(2, 3), target)


def test_too_few_levels_are_refused():
    with pytest.raises(InputError, match="n_levels=1"):
        CredalLoss(n_levels=1)(torch.zeros(1, 3), torch.tensor([[1, 0.1, 0]]))


def test_the_core_never_imports_torch():
    script = (
        "import sys; from alphacut.losses import fuzzy_loss;"
        "fuzzy_loss([[1, 2]], [[1, 1]]); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
