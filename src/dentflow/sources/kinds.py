"""The registry of sources that a saved model can name."""

from dentflow.sources.backbone import Backbone
from dentflow.sources.pooled import PooledBackbones
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.sources.table import TableColumns

_SOURCES: list[type[Source]] = [Backbone, MaskRadiomics, PooledBackbones, TableColumns]
SOURCES = {source.kind: source for source in _SOURCES}
