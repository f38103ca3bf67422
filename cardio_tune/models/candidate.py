"""A candidate is a family with every choice made, preprocessing included."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from cardio_tune.inputs.documents import Document

Params = dict[str, Any]
Kind = Literal["tuned", "reference"]


class Recipe(Document):
    """The preprocessing choices. docs/search.md describes each."""

    clip: bool = False
    log: bool = False
    splines: int = Field(0, ge=0, le=5)
    one_hot: bool = False
    missing_flags: bool = False
    scale: Literal["none", "numbers", "standard", "range"] = "none"
    reduce: Literal["none", "f_test", "chi2", "collinear", "pca"] = "none"
    keep: float = Field(0.8, gt=0, le=1)


class CommonParams(Recipe):
    """The choices that every family takes beside its own."""

    class_weight: Literal["none", "balanced"] = "none"
    calibrate: bool = False
    max_rows: int | None = Field(None, ge=100)


@dataclass(frozen=True)
class Candidate:
    family: str
    params: Params
    kind: Kind = "tuned"

    @property
    def id(self) -> str:
        """A name that depends only on the choices, so that none is ever tried twice."""
        if self.kind == "reference":
            return "reference"
        digest = hashlib.sha256(json.dumps(self.params, sort_keys=True).encode())
        return f"{self.family}-{digest.hexdigest()[:8]}"

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{k: v for k, v in self.params.items() if k in Recipe.model_fields})

    @property
    def common(self) -> CommonParams:
        fields = CommonParams.model_fields
        return CommonParams(**{k: v for k, v in self.params.items() if k in fields})


REFERENCE = Candidate("logistic", {"C": 1.0, "one_hot": True, "scale": "numbers"}, "reference")
