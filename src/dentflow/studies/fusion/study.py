"""The `fusion` study's config, arms and comparisons."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from dentflow.arms.arm import Arm
from dentflow.arms.blend import Blend
from dentflow.arms.features import CHECKED, DRAWN, UNCHECKED
from dentflow.arms.network import NetworkArm
from dentflow.arms.tuned import TunedClassifier
from dentflow.cnn.settings import PUBLISHED_VIEWS, TEST_TIME_VIEWS, FixedViews
from dentflow.common.errors import quoted
from dentflow.common.methods import Comparison, Method, Run
from dentflow.config.base import Section
from dentflow.config.cohorts import Cohort
from dentflow.config.networks import Model
from dentflow.jobs.fits import ClassifyFusion
from dentflow.sources.backbone import Backbone
from dentflow.sources.contents import contents_of, usable_masks
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.studies.classifiers import ClassifierStudy
from dentflow.studies.fits import FitPlan
from dentflow.studies.fusion.jobs import mask_recipe, plan_member, plan_permutations
from dentflow.studies.kinds import register
from dentflow.studies.networks import NetworkStudy

if TYPE_CHECKING:
    from dentflow.report.results import StudyResults
    from dentflow.report.study import StudyReport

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


@register
class Fusion(NetworkStudy, ClassifierStudy):
    """CNN embeddings with Grad-CAM-guided radiomics. By default six backbones at 128 px."""

    title = "A fusion of a neural network and radiomics"
    checklists = ("claim", "clear", "tripod-ai", "metrics")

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
    """Also score with averaged views, and make that the headline."""
    tta_views: list[str] = Field(list(PUBLISHED_VIEWS), min_length=1)
    """The views that are averaged with the image. Also `darker`, `zoom_in` and `zoom_out`."""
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

    @field_validator("tta_views")
    @classmethod
    def _views_exist(cls, views: list[str]) -> list[str]:
        if unknown := [view for view in views if view not in TEST_TIME_VIEWS]:
            raise ValueError(f"{quoted(unknown)} is none of the views {quoted(TEST_TIME_VIEWS)}")
        return list(dict.fromkeys(views))

    def members_for(self, protocol: str) -> dict[str, list[str]]:
        """The backbones behind each model of the result tables."""
        single = {model.title: [model.title] for model in self.models_for(protocol)}
        joined = {" + ".join(members): members for members in self.ensembles}
        return single | joined if protocol in self.protocols else single

    def _variant(self, reduction: str | None = None, tta: bool = True, masks: str = CHECKED) -> str:
        return TunedClassifier(
            reduction=reduction or self.reductions[0],
            learner=self.classifiers[0],
            tta=tta and self.tta,
            masks=masks,
        ).variant

    @property
    def headlines(self) -> list[Method]:
        first = self.models[0].title
        return [
            (first, "fusion", self._variant()),
            (first, "cnn", NetworkArm(tta=self.tta).variant),
            (first, "embedding", self._variant()),
            (first, "radiomics", self._variant(tta=False)),
            (first, "blend", self._variant()),
        ]

    @property
    def comparisons(self) -> list[Comparison]:
        lead, cnn, *parts, blend = self.headlines
        pairs: list[Comparison] = [("gain", blend, cnn), *(("arms", lead, part) for part in parts)]
        pairs.append(("network", lead, cnn))
        drawn = self._variant(masks=DRAWN)
        pairs.append(("drawn_gain", (*blend[:2], drawn), cnn))
        pairs.append(("gradcam_masks", (*lead[:2], drawn), lead))
        for title in self.members_for(self.protocols[0]):
            fusion = (title, *lead[1:])
            if fusion != lead:
                pairs.append(("models", fusion, lead))
                pairs.append(("other_networks", (title, *blend[1:]), (title, *cnn[1:])))
            pairs.append(("unchecked", fusion, (title, "fusion", self._variant(masks=UNCHECKED))))
            if self.tta:
                pairs.append(("tta", fusion, (title, "fusion", self._variant(tta=False))))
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

    def backbone(self, name: str, model: Model) -> Backbone:
        views = FixedViews(names=self.tta_views) if self.tta else None
        return Backbone(name, model, self.bank_gb, views, keeps_native_pixels=True)

    def sources(self, name: str, cohort: Cohort) -> list[Source]:
        drawn = [MaskRadiomics()] if contents_of(cohort).masks else []
        return [*super().sources(name, cohort), *drawn]

    def drawn_arms(self, arms: list[Arm]) -> list[Arm]:
        """The headline variants of these arms again, with radiomics from the drawn masks."""
        headline, blend = arms[0], arms[-1]
        assert isinstance(headline, TunedClassifier)
        if not isinstance(blend, Blend):
            return []
        radiomics = replace(blend.radiomics, masks=DRAWN)
        return [replace(headline, masks=DRAWN), radiomics, replace(blend, radiomics=radiomics)]

    def arms(self, run: Run, cohort: Cohort) -> list[Arm]:
        views = [True, False] if self.tta else [False]
        fusion = [
            TunedClassifier(
                name="fusion",
                target_sensitivity=self.target_sensitivity,
                learner=learner,
                grid=self.grid_of(learner),
                seed=run.seed,
                reduction=reduction,
                k_best=self.k_best,
                pca_variance=self.pca_variance,
                tta=tta,
                zero_fill=self.masks.zero_fill,
            )
            for reduction in self.reductions
            for learner in self.classifiers
            for tta in views
        ]
        if run.protocol not in self.protocols:  # the final model and the probe are the headline
            return [fusion[0]]
        unchecked = replace(fusion[0], masks=UNCHECKED)
        if len(self.members_for(run.protocol)[run.model]) > 1:
            return [*fusion, unchecked]
        embedding = [replace(arm, name="embedding", other_columns=False) for arm in fusion]
        radiomics = [
            replace(arm, name="radiomics", embeddings=False) for arm in fusion if not arm.tta
        ]
        networks = [
            NetworkArm(target_sensitivity=self.target_sensitivity, tta=tta) for tta in views
        ]
        blend = Blend(
            target_sensitivity=self.target_sensitivity, network=networks[0], radiomics=radiomics[0]
        )
        return [*fusion, unchecked, *embedding, *radiomics, *networks, blend]

    def plan(self, fits: FitPlan) -> None:
        recipe, check = mask_recipe(fits), self.masks.model_dump(exclude={"zero_fill"})
        members = {
            network.run: plan_member(fits, network, check, recipe)
            for network in self.plan_networks(fits)
        }
        has_masks, notes = usable_masks(fits.cohort)
        fits.notes += notes
        columns = MaskRadiomics().plan(fits.cohort) if has_masks else None
        first = self.models[0].title
        for network_run in [run for run in members if run.model == first]:
            for model, titles in self.members_for(network_run.protocol).items():
                run = replace(network_run, model=model)
                used = {title: members[replace(run, model=title)] for title in titles}
                saved = fits.saved(
                    members[network_run].network.source,
                    networks={title: member.weights_from(run) for title, member in used.items()},
                    tta=self.tta,
                    tta_views=self.tta_views,
                    masks=self.masks.model_dump(),
                    recipe=recipe,
                )
                arms = self.arms(run, fits.cohort.settings)
                drawn = self.drawn_arms(arms) if has_masks else []
                job = ClassifyFusion(
                    title=fits.title(run),
                    size=fits.cohort.thousands,
                    run=run,
                    target=fits.target,
                    cases=fits.cases(run.protocol, run.fold, *(["features"] if drawn else [])),
                    arms=[*arms, *drawn],
                    columns=columns if drawn else None,
                    saved=saved,
                    explain=fits.is_explained(run),
                    weights={title: member.network.weights for title, member in used.items()},
                    networks={title: member.features for title, member in used.items()},
                )
                fits.add_classifiers(job)
        plan_permutations(fits, members, self.permutations, self.masks.zero_fill)

    def report(self, results: "StudyResults") -> "StudyReport":
        from dentflow.studies.fusion.report import FusionReport

        return FusionReport(results)
