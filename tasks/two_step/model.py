"""The two-step task's models."""

from earnest.analysis.models import Model

from . import model_hybrid, model_staying

MODELS = {
    "logistic": Model(model_staying.fit, covariates="optional", audited=("reward_x_transition",)),
    "hybrid": Model(model_hybrid.fit, covariates="optional", settings={"p_common": 0.7, "first_value": 0.5}),
}
