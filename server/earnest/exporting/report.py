"""`report.html`: the exclusion flow, each rule's count, and a methods paragraph."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from earnest.screening.decisions import Flag
from earnest.store.participants import COMPLETE
from earnest.study.model import Study, measure_columns, rules_in_force


def report_html(
    versions: Sequence[Study], mode: str, table: pd.DataFrame, flags: Sequence[Flag], consented: int
) -> str:
    finishers = set(table.index[table["status"] == COMPLETE])
    described = measure_columns(versions)
    remaining, rules = set(finishers), []
    for rule in rules_in_force(versions):
        flagged = {flag.participant for flag in flags if flag.rule == rule} & finishers
        removed = flagged & remaining if rule.action == "exclude" else set()
        remaining -= removed
        description = described[rule.measure].description if rule.measure in described else ""
        rules.append({"rule": rule, "description": description, "flagged": len(flagged), "removed": len(removed)})
    study = versions[-1]
    templates = Environment(loader=FileSystemLoader(str(files("earnest.templates"))), autoescape=True)
    return templates.get_template("report.html").render(
        study=study,
        mode=mode,
        versions=versions,
        started=consented,
        early={**table["status"].value_counts().to_dict(), "withdrawn": consented - len(table)},
        finished=len(finishers),
        included=int(table["included"].sum()),
        to_review=int((table["included"] & (table["review"] != "")).sum()),
        rules=rules,
        checks=max(sum(len(q.checks) for q in study.questionnaires(name)) for name in study.steps_by_condition),
        conditions=table[table["included"]]["condition"]
        .value_counts()
        .sort_index()
        .drop("", errors="ignore")
        .to_dict(),
        release=version("earnest"),
        date=f"{datetime.now(UTC):%Y-%m-%d}",
    )
