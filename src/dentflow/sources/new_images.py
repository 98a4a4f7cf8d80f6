"""Opening new radiographs for a saved model, a few at a time so that none stays in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dentflow.arms.saved import SavedModel
from dentflow.common.errors import InputError, refuse
from dentflow.images.blank import shows_nothing
from dentflow.images.fingerprint import are_among, fingerprint
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import content_key, thumbnail


@dataclass
class Opened:
    """What is kept of some images."""

    faults: list[str] = field(default_factory=list)
    facts: list[dict[str, str]] = field(default_factory=list)

    def read(self, paths: Sequence[str], labelled: bool) -> list[np.ndarray]:
        """None of them, if one is faulty."""
        images = []
        for path in paths:
            try:
                images.append(read_radiograph(path, refuse_blank=True))
            except InputError as error:
                self.faults.append(str(error))
        self.facts += [
            {
                "key": content_key(pixels),
                "fingerprint": fingerprint(thumbnail(pixels)) if labelled else "",
                "warning": "The image is blank, or mere noise." if shows_nothing(pixels) else "",
            }
            for pixels in images
        ]
        return [] if self.faults else images


def with_image_facts(
    rows: pd.DataFrame, opened: Sequence[Opened], saved: SavedModel
) -> pd.DataFrame:
    """Refuses all faulty images at once."""
    refuse("these images cannot be scored", [fault for some in opened for fault in some.faults])
    facts = pd.DataFrame([facts for some in opened for facts in some.facts], rows.index)
    if "warning" in rows:
        facts["warning"] = (facts["warning"] + " " + rows["warning"]).str.strip()
    rows = rows.assign(**facts, seen_in_training=facts["key"].isin(saved.seen))
    if is_labelled(rows):
        rows["seen_in_training"] |= np.array(are_among(rows["fingerprint"], saved.fingerprints))
    return rows


def is_labelled(rows: pd.DataFrame) -> bool:
    return bool((rows["label"] != "").all())
