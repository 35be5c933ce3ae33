"""The Cards page's routes: a survey's plan, and starting and stopping its jobs."""

import getpass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body

from noctule.app import payloads
from noctule.app.payloads import Json
from noctule.app.plan import Plan
from noctule.app.routes.parameters import OpenProject
from noctule.app.sites import SiteRow, sites_table
from noctule.errors import NoctuleError
from noctule.results.values import printable
from noctule.tables.deployments import read_deployments
from noctule.taxonomy import list_names

router = APIRouter()


@router.get("/status")
def status(project: OpenProject) -> Json:
    """What every page polls while a job runs."""
    # The jobs are read first, so that a job shown as done has all its recordings in the totals.
    jobs = {name: job.status() for name, job in list(project.jobs.items())}
    found: Json = {"recordings": 0, "reviewed": 0, "learning": None}
    if project.has_results():
        survey = project.survey
        found = payloads.totals(survey) | {"learning": project.learning.status(survey)}
    return {
        "name": printable(project.folder.name),
        "reviewer": login_name(),
        "jobs": jobs,
        **found,
    }


@router.get("/plan")
def read_plan(project: OpenProject) -> Json:
    """The plan, beside what the results already hold and remember."""
    from noctule.app import runs

    plan = Plan.load(project.folder)
    settings = project.survey.settings() if project.has_results() else None
    return {
        "plan": plan,
        "problem": _sites_problem(plan),
        "folder": str(project.folder),
        "regions": list_names(),
        "sites": runs.site_rows(project, plan),
        "suggested": runs.uncovered_sites(project),
        "cards": [str(root) for root in settings.roots] if settings else [],
        "finished": settings.finished if settings else True,
        "remembered": runs.remembered(project),
        "model": project.survey.model().name if settings else None,
    }


@router.post("/plan")
def save_plan(project: OpenProject, plan: Plan) -> Json:
    plan.save(project.folder)
    inspect(project)
    return read_plan(project)


@router.post("/sites")
def read_sites(path: Annotated[Path, Body(embed=True)]) -> list[SiteRow]:
    return [SiteRow.of(row) for row in read_deployments(path)]


@router.post("/jobs/inspect")
def inspect(project: OpenProject) -> None:
    from noctule.app import runs

    plan = Plan.load(project.folder)
    if plan.cards:
        project.start("inspect", partial(runs.inspect_cards, project, plan))
    else:
        project.discard("inspect")


@router.post("/jobs/classify")
def classify(project: OpenProject) -> None:
    from noctule.app import runs

    project.stop("inspect")
    project.start("classify", partial(runs.classify_cards, project))


@router.post("/jobs/{name}/stop")
def stop(project: OpenProject, name: str) -> None:
    project.stop(name)


def login_name() -> str:
    try:
        return getpass.getuser()
    except OSError, KeyError, ImportError:
        return "reviewer"


def _sites_problem(plan: Plan) -> str:
    try:
        with sites_table(plan.sites) as table:
            if table:
                read_deployments(table)
    except NoctuleError as error:
        return str(error)
    return ""
