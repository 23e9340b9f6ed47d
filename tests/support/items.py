"""Answers with a known structure."""

import numpy as np
import pandas as pd


def battery(people=300, seed=0):
    """Three correlated traits with six items each. `skill` falls with the second, and rises with `age`."""
    random = np.random.default_rng(seed)
    traits = random.multivariate_normal(np.zeros(3), 0.3 + 0.7 * np.eye(3), people)
    answers = {
        f"{name}_{n}": np.clip(np.round(2 + trait * (1.1 - n / 15) + random.normal(0, 0.7, people)), 0, 4)
        for name, trait in zip(("Mood", "Habit", "Shy"), traits.T, strict=True)
        for n in range(1, 7)
    }
    age = random.integers(18, 70, people)
    skill = age / 40 - 0.6 * traits[:, 1] + random.normal(size=people)
    return pd.DataFrame({"participant": [f"p{n}" for n in range(people)], **answers, "age": age, "skill": skill})
