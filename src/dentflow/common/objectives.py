"""What a model is fitted to. A target names its objective, and each learner knows them all."""

from typing import Literal

# One class of several, by its index; a number; or whether a case has each of several findings.
Objective = Literal["classes", "numbers", "findings"]
