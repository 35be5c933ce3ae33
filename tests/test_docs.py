"""Every example in the docs, run on a small simulated survey.

An example of a kind that these tests do not know fails, unless ``NOT_RUN`` gives the reason.
"""

import json
import os
import re
import shlex
import shutil
import socket
import sys
import sysconfig
import tomllib
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import distributed
import psutil
import pytest
from support.scenes import BARBASTELLE, COMMON
from typer.testing import CliRunner

import noctule
from noctule import app as browser_app
from noctule import demonstration
from noctule.cli import app
from noctule.simulation.species import read_species
from noctule.tables.deployments import read_deployments
from noctule.tables.labels import read_label_table
from noctule.training import loop, methods
from noctule.training.data import features
from noctule.training.recipe import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
IN_PROSE = re.compile(r"`(noctule\s+[a-z][^`]*)`")
TABLE_READERS = {"file": read_label_table, "folder": read_deployments, "species": read_species}
NOT_RUN = {
    "python run.py test": "it runs these tests",
    "python release_check.py": "it installs the project twice, and runs these tests",
    "uv tool install --python 3.14 git+URL": "it needs the network",
    "noctule app --shortcut": "it writes to the desktop; test_whole_job.py uses another folder",
    "python benchmarks/rebuild_starter.py": "it takes over an hour, and replaces the starter model",
    "python benchmarks/rebuild_regions.py": "it takes 2 minutes, and replaces the shipped heads",
    "noctule model import BigBAT.pth --out bat.noctule": "test_conversion.py has the weights",
}
CLUSTER_DATA = "/project/bats/2025"

# Slurm's part is played on loopback, with one worker.
SLURM = """
set -e
source() { :; }
hostname() { echo 127.0.0.1; }
srun() { shift; exec "$@"; }
trap 'kill $(jobs -p)' EXIT
"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The folders and tables that the examples name."""
    folder = tmp_path_factory.mktemp("docs")
    options = {"labelled": 6, "unlabelled": 0, "per_night": 5, "duration_s": 0.6}
    made = noctule.simulate(folder / "made", species=[COMMON, BARBASTELLE], **options)
    shutil.copytree(made / "labelled", folder / "calls")
    for name in ("survey", "season2024"):
        shutil.copytree(made / "nights", folder / name)
    shutil.copy(made / "truth.csv", folder / "labels.csv")
    (folder / "sites.csv").write_text("folder,site\nSITE1,Wood\nSITE2,Pond\n")
    shutil.rmtree(made)
    return folder


class Terminal:
    """Runs examples in the current folder, which is its own."""

    def __init__(self, stack):
        self.stack = stack
        self.port = free_port()
        self.scheduler = f"tcp://127.0.0.1:{self.port}"

    def block(self, language, text):
        if language == "python":
            exec(text, {"noctule": noctule})
        elif language == "toml":
            Path("example.toml").write_text(text, "utf-8")
            assert load_recipe("example.toml") != load_recipe("default")
        elif read := TABLE_READERS.get(text.partition(",")[0]):
            Path("example.csv").write_text(text, "utf-8")
            table = read(Path("example.csv"))
            assert len(getattr(table, "entries", table)) == len(text.splitlines()) - 1
        elif "#SBATCH" in text:
            self.job(text)
        else:
            assert language in ("", "console", "sh"), f"nothing runs a {language} example"
            for line in filter(str.strip, text.splitlines()):
                self.command(line)

    def command(self, line):
        line = line.replace("\\", "/").replace("D:/", "").replace(CLUSTER_DATA, "survey")
        line = re.sub(r"tcp://\S+", self.scheduler, line)
        words = shlex.split(line, comments=True)
        if " ".join(words) in NOT_RUN:
            if words[0] == "noctule":
                invoke([*words[1:], "--help"])
            return
        match words:
            case ["noctule", "classify", *options] if "--scheduler" in options:
                shutil.rmtree("results")  # or there would be nothing left to do
                with distributed.Client(self.scheduler, timeout=120) as cluster:
                    cluster.wait_for_workers(1, timeout=120)
                invoke(words[1:])
                assert noctule.Survey("results").count() == 10
            case ["noctule", *arguments] | ["python", "run.py", *arguments]:
                invoke(arguments)
            case ["dask", "scheduler", *options]:
                options = [option.replace(":8787", ":0") for option in options]
                self.start(sys.executable, "-m", *words[:2], *options, f"--port={self.port}")
            case ["dask", "worker", *_]:
                self.start(sys.executable, "-m", *words)
            case ["pip", "install", target]:  # release_check.py does the installing
                project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
                assert target in [".", *(f".[{e}]" for e in project["optional-dependencies"])]
            case _:
                pytest.fail(f"nothing runs this example: {line}")

    def job(self, script):
        if sys.platform == "win32":
            pytest.skip("a Slurm script needs bash")
        port = next(port for port in range(20_000, 30_000) if is_free(port))
        script = script.replace(CLUSTER_DATA, "survey").replace("/project/bats", "job")
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        slurm = {"SLURM_JOB_ID": str(port), "SLURM_NTASKS": "3", "PATH": path}
        assert self.start("bash", "-c", SLURM + script, env=os.environ | slurm).wait(180) == 0
        assert noctule.Survey("job/results").count() == 10

    def start(self, *command, **options):
        return self.stack.enter_context(running(command, **options))


@contextmanager
def running(command, **options):
    process = psutil.Popen(command, **options)
    try:
        yield process
    finally:
        if process.is_running():
            family = [process, *process.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def invoke(arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, (arguments, done.output)


def review_briefly(folder, *, ready, review=browser_app.review, **options):
    """Stand in for the person, who opens the page and then presses Ctrl+C."""
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    pages = []

    def visit(address):
        ready(address)
        for page in ("", "api/recordings/1"):
            with fetch(address + page, timeout=60) as reply:
                pages.append(reply.read())
        raise KeyboardInterrupt

    review(folder, ready=visit, **options)
    assert b"<main" in pages[0]
    assert json.loads(pages[1])["duration_s"] == 0.6


def open_briefly(*, ready, open_app=browser_app.open_app, **options):
    def visit(address):
        ready(address)
        raise KeyboardInterrupt

    open_app(ready=visit, **options)


@pytest.fixture
def terminal(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "here"))
    survey = noctule.classify("survey", "results").survey
    survey.review([result.id for result in list(survey.results())[:4]], COMMON, reviewer="AB")
    monkeypatch.setattr(browser_app, "review", review_briefly)
    monkeypatch.setattr(browser_app, "open_app", open_briefly)
    monkeypatch.setenv("NOCTULE_HOME", str(tmp_path))
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    # Training only goes through the motions.
    scenes = features.Extractor.scenes
    monkeypatch.setattr(features.Extractor, "scenes", lambda *a: scenes(*a[:3], 20, a[4]))
    monkeypatch.setattr(loop, "total_updates", lambda *_: 1)
    monkeypatch.setattr(demonstration, "demo", partial(demonstration.demo, size=0.02))
    monkeypatch.setitem(methods.METHODS, "low-entropy", ())  # so that it is removed afterwards
    with ExitStack() as stack:
        yield Terminal(stack)


def blocks_of(page):
    """In order, except that a cluster is started before anything uses it."""
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return sorted(blocks, key=lambda block: not block[1].startswith("dask "))


def commands_in_prose():
    """Those that no block holds."""
    blocks = "".join(text for page in PAGES for _, text in blocks_of(page)).splitlines()
    run = {line.partition("#")[0].strip().replace("python run.py", "noctule") for line in blocks}
    found = (IN_PROSE.findall(BLOCK.sub("", page.read_text("utf-8"))) for page in PAGES)
    return sorted({" ".join(line.split()) for lines in found for line in lines} - run)


@pytest.mark.parametrize("page", [*filter(blocks_of, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, terminal):
    for language, text in blocks_of(page):
        terminal.block(language, text)


@pytest.mark.parametrize("line", commands_in_prose())
def test_the_commands_in_the_prose_run(line, terminal):
    try:
        terminal.command(line)
    except AssertionError as error:
        # Prose may name a command without all that it needs. Unknown options are reported first.
        if not re.search(r"Missing (argument|option)", str(error)):
            raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_missed(page):
    text = page.read_text("utf-8")
    assert len(re.findall(r"^[ >]*(?:```|~~~)", text, re.MULTILINE)) == 2 * len(blocks_of(page))
    assert not re.search(r"\n\n {4}", BLOCK.sub("", text)), "put fences around an indented block"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
