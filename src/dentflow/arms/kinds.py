"""The registry of arms that a saved model can name."""

from dentflow.arms.arm import Arm
from dentflow.arms.blend import Blend
from dentflow.arms.network import NetworkArm
from dentflow.arms.selected import SelectedClassifier
from dentflow.arms.stack import Stack
from dentflow.arms.tuned import TunedClassifier

_ARMS: list[type[Arm]] = [NetworkArm, TunedClassifier, SelectedClassifier, Blend, Stack]
ARMS = {arm.kind: arm for arm in _ARMS}
