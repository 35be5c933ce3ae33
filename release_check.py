"""Check the last commit as users will get it: ``python release_check.py [CHECK]...``.

"oldest" installs a built wheel with every dependency at its lower bound, and "newest" installs from
a git URL with the latest of each. Both start from an empty environment outside the project, and
both take the PyTorch of ``run.py``.

"windows" runs the tests that need no PyTorch, Dask or browser on Windows' own Python and wheels,
under Wine, through ../shared/tools/windows. Dask waits for ever on Wine's clock.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

from run import PYTHON, ROOT, TOOLS, base_python, install_torch

CHECKS = ("oldest", "newest", "windows")
SHARED = ROOT.parent / "shared"
TESTS = (  # between them, these use every dependency
    "tests/test_docs.py",
    "tests/formats",
    "tests/audio/test_reading.py",
    "tests/model/test_model_file.py",
    "tests/audio/test_sun.py",
    "tests/app",
    "tests/exports",
    "tests/reporting",
    "tests/parallel/test_pool.py",
    "tests/tables/test_deployments.py",
    "tests/tables/test_sheets.py",
)
LINTERS = ("import-linter", "mypy", "ruff")
NO_TORCH = "import importlib.util as u; assert not u.find_spec('torch'), 'PyTorch was installed'"
SIMULATE = "simulate --out made --species uk --labelled 0 --unlabelled 0 --per-night 10"


def run(folder: Path, *command: str | Path) -> None:
    print("$", *command, flush=True)
    if subprocess.call(command, cwd=folder):
        sys.exit(f"The command above failed in {folder}.")


def lower_bounds(source: Path) -> str:
    """A constraints file that holds each dependency but PyTorch at its oldest allowed version."""
    project = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    pins = {}
    for wanted in (*project["dependencies"], *extras["train"], *extras["cluster"]):
        bound = re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", wanted)
        if not bound:
            sys.exit(f"{wanted} has no lower bound in pyproject.toml.")
        pins[bound[1]] = bound[2]
    return "".join(f"{name}=={version}\n" for name, version in pins.items() if name != "torch")


def check_review(folder: Path, noctule: Path) -> None:
    command = [noctule, "review", "results", "--no-browser", "--port", "0"]
    print("$", *command, flush=True)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())
            if not address:
                sys.exit(f"The review app did not start in {folder}.")
            for page in ("", "../../js/survey.js", "api/status", "api/recordings/1"):
                direct.open(urljoin(address[0], page), timeout=60).close()  # an error raises
        finally:
            server.terminate()


def check_dependencies(age: str, folder: Path) -> None:
    source, home = folder / "source", folder / "env"
    python, noctule = home / TOOLS.name / PYTHON.name, home / TOOLS.name / "noctule"
    run(ROOT, *base_python(), "-m", "venv", home)
    pip = (python, "-m", "pip", "--quiet")
    install = [*pip, "install", "--no-compile"]
    if age == "oldest":
        (folder / "pins.txt").write_text(lower_bounds(source), "utf-8")
        install += ["--constraint", "pins.txt"]
        run(folder, *pip, "wheel", "--no-deps", source)
        url = next(folder.glob("*.whl")).as_uri()
    else:
        run(folder, *install, "--upgrade", "pip")  # older ones refuse a git URL without a host
        url = f"git+{source.as_uri()}"

    run(folder, *install, f"noctule @ {url}")
    run(folder, python, "-c", NO_TORCH)
    run(folder, noctule, "--help")
    run(folder, noctule, *SIMULATE.split())
    run(folder, noctule, "classify", "made/nights", "--out", "results")
    check_review(folder, noctule)
    run(folder, noctule, "report", "results")
    run(folder, python, "-c", "import noctule; noctule.demo('demo', size=0.1)")

    install_torch(python)
    run(folder, *install, f"noctule[train] @ {url}")
    run(folder, python, "-m", "pip", "freeze")

    # The test tools come last, so that they cannot stand in for a dependency that we forgot.
    run(folder, *install, f"noctule[dev] @ {url}")
    run(source, python, "-m", "pytest", "--quiet", "-m", "not browser", *TESTS)


def check_windows(folder: Path) -> None:
    source, windows = folder / "source", SHARED / "tools" / "windows"
    if not windows.exists():
        sys.exit(f"{windows} is missing. On Windows itself, run `python run.py test` instead.")
    (folder / "shared").symlink_to(SHARED)
    project = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]
    dev = project["optional-dependencies"]["dev"]
    wanted = [each for each in dev if not each.startswith(("noctule", *LINTERS))]
    run(source, windows, "install", *wanted)
    run(source, windows, "-m", "pytest", "--quiet", "-m", "not browser")


def main(checks: list[str]) -> None:
    if set(checks) - set(CHECKS):
        sys.exit(__doc__)
    for name in checks or CHECKS:
        folder = Path(tempfile.mkdtemp(prefix=f"noctule-{name}-"))
        run(folder, "git", "clone", "--quiet", ROOT, "source")
        if name == "windows":
            check_windows(folder)
        else:
            check_dependencies(name, folder)
        shutil.rmtree(folder, ignore_errors=True)
        print(f"The check '{name}' passed.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
