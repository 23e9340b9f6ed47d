"""Reads a study, and reports all of its problems at once."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from earnest.errors import UserError, suggestion
from earnest.study import catalogue, wording
from earnest.study.files import LIBRARY, StudyFiles
from earnest.study.model import NO_CONDITION, Step, Study, measure_columns
from earnest.study.settings import StepSettings, StudySettings
from earnest.task import task_folder, task_names, task_type

TABLE_NAMES = {"participants", "responses", "interactions", "codebook"}


def load_study(folder: Path, *, keys_only: bool = False, name: str | None = None) -> Study:
    """The study in a folder. With `keys_only`, it need not be ready for people to take part."""
    folder = folder.parent if folder.name == "study.toml" else folder
    if not (folder / "study.toml").is_file():
        raise UserError(f"There is no study.toml in {folder}. Name a study's folder, or make one with `earnest init`.")
    return _load(name or study_name(folder), StudyFiles.in_folder(folder), keys_only, str(folder))


def load_frozen(name: str, files: Mapping[str, bytes], version: str) -> Study:
    return _load(name, StudyFiles.frozen(files), True, name, version)


def study_name(folder: Path) -> str:
    return (folder.parent if folder.name == "study.toml" else folder).resolve().name


def _load(name: str, files: StudyFiles, keys_only: bool, label: str, version: str | None = None) -> Study:
    data = files.toml("study.toml")
    settings = None if data is None else files.parse(StudySettings, data)
    raw_steps, raw_conditions = (_listed(data, key) for key in ("steps", "conditions"))
    conditions = [str(condition) for condition in raw_conditions] or [NO_CONDITION]
    words = _read_words(files)
    steps = _read_steps(raw_steps, conditions, words, files)
    consent, debrief = files.text("consent.md") or "", files.text("debrief.md") or ""
    if not consent.strip():
        files.report("Write what people are asked to agree to, in Markdown.", file="consent.md", gap=True)
    if data is not None and "contact" not in data:
        files.report('Say whom participants can write to, as in contact = "you@example.org".', "contact", gap=True)
    _report_repeats(conditions, "'{}' is listed twice.", files, "conditions")

    study = None
    if settings is not None:
        pages = wording.rendered(words["pages"])
        html = wording.to_html
        version = version or files.version(name)
        study = Study(name, version, settings, steps, html(consent), html(debrief), pages, files.used, files.public)
        _check_whole(study, len(raw_steps), files)
    problems = files.problems + ([] if keys_only else files.gaps)
    if study is None or problems:
        count = f"{len(problems)} problems" if len(problems) > 1 else "a problem"
        raise UserError("\n".join([f"The study in {label} has {count}:", *(f"  - {line}" for line in problems)]))
    return study


def _listed(data: dict[str, Any] | None, key: str) -> list[Any]:
    """Read from the raw file, so that a mistake elsewhere hides none of the steps' problems."""
    value = (data or {}).get(key)
    return value[:200] if isinstance(value, list) else []


def _read_words(files: StudyFiles) -> wording.Words:
    own = files.toml(wording.FILE) or {}
    defaults = {"pages": wording.default_words(LIBRARY)}
    defaults |= {name: wording.default_words(task_folder(name)) for name in task_names()}
    return wording.overlay(defaults, own, files)


def _read_steps(
    raw_steps: list[Any], conditions: list[str], words: wording.Words, files: StudyFiles
) -> dict[str, list[Step]]:
    steps: dict[str, list[Step]] = {condition: [] for condition in conditions}
    for number, raw in enumerate(raw_steps):
        files.location = ("steps", number)
        if not isinstance(raw, dict):
            continue
        common = files.parse(StepSettings, {key: raw[key] for key in raw.keys() & StepSettings.model_fields})
        if common is None:
            continue
        if common.task not in task_names():
            files.report(f"There is no task '{common.task}'. {suggestion(common.task, task_names())}", "task")
            continue
        for key, named in (("only", common.only or []), ("when", list(common.when))):
            for unknown in (condition for condition in named if condition not in steps):
                files.report(f"There is no condition '{unknown}'. {suggestion(unknown, filter(None, steps))}", key)
        settings = {key: value for key, value in raw.items() if key not in StepSettings.model_fields}
        usual = _read_step(common, settings, None, words, files)
        for condition in (c for c in steps if usual and (common.only is None or c in common.only)):
            step = usual
            if usual and condition in common.when:
                files.location = ("steps", number, "when", condition)
                step = _read_step(common, settings | common.when[condition], usual.name, words, files)
            steps[condition] += [step] if step else []
    files.location = ()
    return steps


def _read_step(
    common: StepSettings, settings: dict[str, Any], name: str | None, words: wording.Words, files: StudyFiles
) -> Step | None:
    task = files.parse(task_type(common.task), settings, other_keys=StepSettings.model_fields)
    if task is None:
        return None
    name = name or common.id or task.default_name() or common.task
    if name in TABLE_NAMES:
        files.report(f"'{name}' is the name of an export file. Give the step another id.")
    if common.bonus and not task.has_points():
        files.report(f"A {common.task} step has no points to pay for. Remove the bonus.", "bonus")
    task.prepare(name, files)
    return Step(name, common.task, task, common.bonus, wording.rendered(words[common.task]))


def _check_whole(study: Study, n_steps: int, files: StudyFiles) -> None:
    all_read = not files.problems
    fixed = [*catalogue.PARTICIPANT, *catalogue.RUN, *catalogue.RECORD, *catalogue.DECISIONS, *catalogue.PAYMENT]
    fixed += [*catalogue.QUESTIONNAIRE_INDICES, *catalogue.BEHAVIOUR]
    for condition, steps in study.steps_by_condition.items():
        if all_read and n_steps and not steps:
            files.report(f"The condition '{condition}' has no steps. Check each step's 'only'.", "conditions")
        _report_repeats((step.name for step in steps), "Two steps are named '{}'. Give one an id.", files, "steps")
        named_once = {step.name: step for step in steps}.values()
        columns = [*fixed, *(name for step in named_once for name in step.measure_columns())]
        columns += [name for found in study.questionnaires(condition) for name in found.response_columns()]
        _report_repeats(
            columns, "Two columns would be named '{}'. Rename a scale or give a step an id.", files, "steps"
        )
    measures = measure_columns([study])
    for number, rule in enumerate(study.settings.rules):
        if all_read and rule.measure not in measures:
            remedy = suggestion(rule.measure, measures)
            files.report(f"There is no measure '{rule.measure}'. {remedy}", "rules", number, "measure")


def _report_repeats(names: Iterable[str], message: str, files: StudyFiles, key: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            files.report(message.format(name), key)
