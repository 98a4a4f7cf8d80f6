"""No network starts from weights that are partly random, or from another's."""

import pytest
import timm
import torch
from safetensors.torch import save_file

from dentflow.cnn.pretrained import fetch_backbone, weight_problems
from dentflow.cnn.settings import Pretrained
from dentflow.common.errors import InputError

RESNET = Pretrained("resnet18", 64)


def state_of(name, **arguments):
    return timm.create_model(name, **arguments).state_dict()


@pytest.mark.parametrize(
    "weights",
    [
        lambda: state_of("test_efficientnet"),
        lambda: state_of("resnet34"),  # it has every tensor of ResNet18, and more
        lambda: state_of("resnet10t"),
        lambda: {f"encoder.{key}": value for key, value in state_of("resnet18").items()},
        lambda: {key: value for key, value in state_of("resnet18").items() if key != "bn1.bias"},
    ],
)
def test_weights_that_do_not_fit_are_refused_also_by_check(tmp_path, weights):
    save_file(weights(), path := tmp_path / "other.safetensors")
    with pytest.raises(InputError, match=r"cannot load the weights.*other\.safetensors"):
        fetch_backbone(RESNET, path)
    assert weight_problems(RESNET, path)


@pytest.mark.parametrize("name", ["resnet18", "test_convnext", "test_vit"])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_checkpoint_with_any_head_gives_its_own_tensors(tmp_path, name, classes):
    state = state_of(name, num_classes=classes)
    torch.save(
        {"state_dict": {f"module.{key}": value for key, value in state.items()}}, tmp_path / "w.pth"
    )
    _, weights = fetch_backbone(Pretrained(name, 160), tmp_path / "w.pth")
    assert all(torch.equal(value, state[key]) for key, value in weights.items())


@pytest.mark.parametrize(
    ("name", "cause"), [("resnet51x", "not a timm model"), ("resnet18.a9_in1k", "resnet18.a1_in1k")]
)
def test_an_unknown_name_or_tag_is_a_problem(name, cause):
    (problem,) = weight_problems(Pretrained(name, 64), None)
    assert cause in problem and not weight_problems(Pretrained("resnet18.a1_in1k", 64), None)


def test_a_hub_name_gives_the_same_network_as_timms_own_name():
    (by_hub, weights), (by_name, expected) = (
        fetch_backbone(Pretrained(name, 64))
        for name in ("hf-hub:timm/resnet18.a1_in1k", "resnet18.a1_in1k")
    )
    by_hub.build().load_state_dict(weights)
    assert by_hub.mean == by_name.mean and all(
        torch.equal(weights[k], expected[k]) for k in expected
    )


def test_a_local_file_can_state_its_mean_and_deviation(tiny_weights):
    backbone, _ = fetch_backbone(
        Pretrained("test_resnet", 64, [0.3], [0.1, 0.2, 0.4]), tiny_weights
    )
    assert (backbone.mean, backbone.std) == ([0.3] * 3, [0.1, 0.2, 0.4])
    with pytest.raises(InputError, match="3 channels"):
        fetch_backbone(Pretrained("test_resnet", 64, [0.3, 0.3]), tiny_weights)
