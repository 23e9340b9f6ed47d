"""The beads task's models."""

import math

from earnest.analysis.models import Model

from . import model_paper, model_variants, model_weights

MODELS = {
    "weights": Model(model_weights.fit, covariates="optional", audited=("weight_frequent", "weight_other")),
    "paper": Model(model_paper.fit, covariates="optional", settings={"threshold": math.log(3)}),
    "variants": Model(model_variants.fit, needs=("reversed", "replaced"), covariates="optional"),
}
