"""The parameters that several routes take."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import Field

from noctule.app.project import Project
from noctule.app.workspace import Workspace
from noctule.results import Survey

RecordingId = Annotated[int, Field(ge=1, lt=2**63)]


async def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


async def _project(request: Request, key: str) -> Project:
    return request.app.state.workspace.find(key)


def _survey(project: OpenProject) -> Survey:
    return project.survey


OpenWorkspace = Annotated[Workspace, Depends(_workspace)]
OpenProject = Annotated[Project, Depends(_project)]
OpenSurvey = Annotated[Survey, Depends(_survey)]
