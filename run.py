"""Set up Noctule in .venv if need be, then run it: ``python run.py demo``, ``python run.py test``.

Any other arguments go to the ``noctule`` command. PyTorch is installed when a command first needs
it, in its CPU build. For another build, set NOCTULE_TORCH to the arguments of its ``pip install``.
"""

import os
import platform
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
TOOLS = HOME / ("Scripts" if os.name == "nt" else "bin")
PYTHON = TOOLS / ("python.exe" if os.name == "nt" else "python")
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
TORCH = "torch==2.13.0"
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
NEEDS_TRAIN_EXTRA = 4  # an exit status of the noctule command


def run(*command: str | Path) -> None:
    status = subprocess.call(command, cwd=ROOT)
    if status:
        sys.exit(status)


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True, cwd=ROOT).returncode == 0
    except OSError:
        return False


def pip_install(python: Path) -> list[str | Path]:
    # Where a package's newest release has no wheel, an older wheel is taken.
    return [python, "-m", "pip", "install", "--quiet", "--prefer-binary"]


def is_wanted_python(*command: str | Path) -> bool:
    test = f"import sys; sys.exit(not sys.version.startswith('{PYTHON_VERSION}.'))"
    return succeeds(*command, "-c", test)


def base_python() -> list[str]:
    """The command that starts the Python which Noctule runs on, whichever runs this file."""
    for command in [sys.executable], [f"python{PYTHON_VERSION}"], ["py", f"-{PYTHON_VERSION}"]:
        if is_wanted_python(*command):
            return command
    sys.exit(
        f"Noctule needs Python {PYTHON_VERSION}, the newest that ONNX Runtime and PyTorch are "
        "built for. Install it from python.org, beside the one you have, and run this again."
    )


def make_environment() -> None:
    """Create .venv, or mend one that is half made, has lost its Python or has another."""
    if is_wanted_python(PYTHON) and succeeds(PYTHON, "-m", "pip", "--version"):
        return
    if subprocess.call([*base_python(), "-m", "venv", "--clear", HOME], cwd=ROOT):
        sys.exit(
            f"{HOME} could not be set up. Check that you can write to its folder. "
            "On Debian or Ubuntu, install python3-venv. Then run this again."
        )


def torch_choices(python: Path) -> list[list[str]]:
    """What to give pip for PyTorch, the best build first; nothing if it is there already."""
    if os.environ.get("NOCTULE_TORCH"):
        return [["--force-reinstall", *os.environ["NOCTULE_TORCH"].split()]]
    if succeeds(python, "-c", "import torch"):
        return []
    if sys.platform != "linux":
        return [[TORCH]]
    # The usual build for Linux brings gigabytes of CUDA. A mirror may hold the CPU build itself.
    cpu_build = f"{TORCH}+cpu"
    return [[cpu_build], [cpu_build, "--index-url", TORCH_CPU_INDEX, "--retries", "1"], [TORCH]]


def install_torch(python: Path) -> None:
    choices = torch_choices(python)
    if not choices or any(succeeds(*pip_install(python), *choice) for choice in choices[:-1]):
        return
    if subprocess.call([*pip_install(python), *choices[-1]]):
        sys.exit("PyTorch could not be installed. Check the connection and the free space.")


def install(extra: str = "") -> None:
    """Install Noctule, with an extra that needs PyTorch if one is named, unless that is done."""
    stamp = HOME / f"installed-{extra or 'base'}"
    torch = os.environ.get("NOCTULE_TORCH", "") if extra else ""
    wanted = ascii([ROOT, PYTHON_VERSION, torch, (ROOT / "pyproject.toml").read_bytes()])
    if PYTHON.exists() and stamp.exists() and stamp.read_text(errors="replace") == wanted:
        return
    what = "PyTorch" if extra == "train" else "Noctule"
    print(f"Installing {what} into {HOME}. The first time takes a few minutes.", flush=True)
    make_environment()
    if extra:
        install_torch(PYTHON)
    if subprocess.call(
        [*pip_install(PYTHON), "--editable", f".[{extra}]" if extra else "."], cwd=ROOT
    ):
        sys.exit(
            "Noctule could not be installed. Check the connection and the free space. "
            f"If it fails again, delete {HOME} and retry."
        )
    stamp.write_text(wanted)


def has_program(name: str) -> bool:
    """Whether a program is on the PATH, after installing its Debian package if we are root."""
    if not shutil.which(name) and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", name)
    return bool(shutil.which(name))


def check(arguments: list[str]) -> None:
    install("dev")
    if not (shutil.which("chromium-browser") or has_program("chromium")):
        run(PYTHON, "-m", "playwright", "install", "chromium")
    if not has_program("npm"):
        sys.exit("Checking the page's JavaScript needs Node.js 26 and npm. Install them and retry.")
    run(TOOLS / "ruff", "check")
    run(TOOLS / "ruff", "format", "--check")
    run(shutil.which("npm"), "install", "--no-package-lock", "--no-audit", "--no-fund")
    run(shutil.which("npm"), "run", "check")
    run(PYTHON, "-m", "mypy")
    run(TOOLS / "lint-imports")
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # or the two processes' threads would contend
    run(TOOLS / "pytest", "--numprocesses", "2", *arguments)


def noctule(arguments: list[str]) -> int:
    """Run the command, and return its exit status."""
    # Ctrl+C reaches the command too, which must be left to stop in its own time.
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    status = subprocess.call([PYTHON, "-P", "-m", "noctule", *arguments])
    signal.signal(signal.SIGINT, handler)
    return status


def main(arguments: list[str]) -> int:
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        sys.exit("Noctule needs ONNX Runtime, which is no longer made for Intel Macs.")
    if arguments[:1] == ["test"]:
        check(arguments[1:])
        return 0
    install("train" if os.environ.get("NOCTULE_TORCH") else "")
    status = noctule(arguments)
    if status == NEEDS_TRAIN_EXTRA:
        (HOME / "installed-train").unlink(missing_ok=True)
        install("train")
        status = noctule(arguments)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
