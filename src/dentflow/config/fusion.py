"""The `fusion` study."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from dentflow.classifiers.variants import cnn_variant, variant_name
from dentflow.common.errors import quoted
from dentflow.common.methods import Comparison, Method
from dentflow.config.base import Section
from dentflow.config.classifiers import ClassifierStudy
from dentflow.config.networks import NetworkStudy

_XCEPTION, _V2S, _RESNET = "legacy_xception.tf_in1k", "tf_efficientnetv2_s.in1k", "resnet50.tv_in1k"
_BACKBONES = [
    *("efficientnet_b1.ft_in1k", "efficientnet_b4.ra2_in1k", _V2S, "tf_efficientnetv2_m.in1k"),
    *(_RESNET, _XCEPTION),
]


class Masks(Section):
    threshold: float = Field(0.5, gt=0, lt=1)
    """Where the Grad-CAM map, scaled to 0..1, is cut."""
    min_area: float = Field(0.01, ge=0, le=1)
    """A mask that covers less of the image is unreliable."""
    max_border: float = Field(0.3, ge=0, le=1)
    """A mask that covers more of the image's outer pixels is unreliable."""
    zero_fill: bool = False
    """Give an unreliable mask zeros in place of missing values."""


class Fusion(NetworkStudy, ClassifierStudy):
    """CNN embeddings with Grad-CAM-guided radiomics. By default six backbones at 128 px."""

    kind: Literal["fusion"]
    ensembles: list[list[str]] = []
    """Backbones whose fusion vectors are joined. Each must be among `models`."""
    classifiers: list[str] = Field(["xgboost", "random_forest"], min_length=1)
    """The first is the headline. `logistic_regression` and `svm` are also known."""
    reductions: list[Literal["kbest", "pca", "none"]] = Field(
        ["kbest", "pca", "none"], min_length=1
    )
    """The first is the headline."""
    k_best: int = Field(100, ge=1)
    pca_variance: float = Field(0.95, gt=0, lt=1)
    tta: bool = True
    """Also score with five averaged views, and make that the headline."""
    masks: Masks = Masks()
    permutations: int = Field(200, ge=0, le=100_000)

    defaults: ClassVar[dict[str, Any]] = {
        "models": _BACKBONES,
        "image_size": 128,
        "training": {"head_lr": 1e-4, "finetune_epochs": 50, "patience": 10},
        "augmentation": {
            "flip": True,
            "rotation": 30,
            "zoom": 0.2,
            "shift": 0.2,
            "brightness": 0.15,
            "contrast": 0,
        },
    }

    @classmethod
    def completed(cls, raw: dict[str, Any]) -> dict[str, Any]:
        published = {"ensembles": [[_XCEPTION, _V2S], [_XCEPTION, _RESNET]]}
        return super().completed(raw if "models" in raw else published | raw)

    @model_validator(mode="after")
    def _ensembles_use_the_models(self) -> Self:
        self.reductions = list(dict.fromkeys(self.reductions))
        titles = [model.title for model in self.models]
        for members in self.ensembles:
            if len(set(members)) < max(2, len(members)) or not set(members) <= set(titles):
                raise ValueError(f"an ensemble needs two or more of the models {quoted(titles)}")
        return self

    def members_for(self, protocol: str) -> dict[str, list[str]]:
        """The backbones behind each model of the result tables."""
        single = {model.title: [model.title] for model in self.models_for(protocol)}
        joined = {" + ".join(members): members for members in self.ensembles}
        return single | joined if protocol in self.protocols else single

    def _variant(self, reduction: str | None = None, tta: bool = True) -> str:
        return variant_name(reduction or self.reductions[0], self.classifiers[0], tta and self.tta)

    @property
    def headlines(self) -> list[Method]:
        first = self.models[0].title
        return [
            (first, "fusion", self._variant()),
            (first, "cnn", cnn_variant(self.tta)),
            (first, "embedding", self._variant()),
            (first, "radiomics", self._variant(tta=False)),
        ]

    @property
    def comparisons(self) -> list[Comparison]:
        lead, cnn, *parts = self.headlines
        pairs: list[Comparison] = [("gain", lead, cnn), *(("arms", lead, part) for part in parts)]
        for title in self.members_for(self.protocols[0]):
            own = (title, *lead[1:])
            if own != lead:
                pairs += [("models", own, lead), ("other gains", own, (title, *cnn[1:]))]
            if self.tta:
                pairs.append(("tta", own, (title, "fusion", self._variant(tta=False))))
            pairs += [
                (
                    "reduction",
                    (title, "fusion", self._variant(how)),
                    (title, "fusion", self._variant("none")),
                )
                for how in self.reductions
                if how != "none"
            ]
        return pairs
