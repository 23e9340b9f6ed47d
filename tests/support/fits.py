"""`earnest fit`, on a table and on an export."""

import pandas as pd

from earnest.simulation.people import Person
from support.commands import earnest


def fit(task, trials, folder, *options, fails=False):
    """What the command wrote, as `people` and the further tables' names, and `said`. With `fails`, the message."""
    if isinstance(trials, pd.DataFrame):
        trials.to_csv(folder / "trials.csv", index=False)
        trials = folder / "trials.csv"
    said = earnest("fit", task, trials, "-o", folder / "fit.csv", *options, fails=fails)
    written = {path.stem[4:] or "people": pd.read_csv(path) for path in folder.glob("fit*.csv")}
    return said if fails else written | {"said": said}


def exported(lab, task, people, settings=""):
    """The folder that holds the tables of attentive simulated people."""
    lab.publish(f'[[steps]]\ntask = "{task}"\n{settings}')
    for seed in range(people):
        lab.entered().play(person=Person(str(seed), careless=False)).finish()
    return lab.export().folder / "all"
