"""run.py, with pip and the noctule command replaced by a record of what was asked of them."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from noctule.cli import NEEDS_TRAIN_EXTRA

CPU_BUILD = "torch==2.13.0+cpu"


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.delenv("NOCTULE_TORCH", raising=False)
    (tmp_path / "pyproject.toml").write_text("")
    for name in "run.py", ".python-version":
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    spec = importlib.util.spec_from_file_location("run", tmp_path / "run.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def machine(script):
    """A Linux computer whose package index lacks PyTorch's CPU build."""
    state = SimpleNamespace(installed=[], ran=[], pip_status=0)
    state.cpu_build_from = script.TORCH_CPU_INDEX

    def has_torch():
        return any("torch" in line for line in state.installed)

    def call(command, **_):
        if "pip" in command:
            state.installed.append(" ".join(command[len(script.pip_install("")) :]))
            return state.pip_status
        if command[-1] == "compare" and not has_torch():
            return NEEDS_TRAIN_EXTRA
        state.ran.append(command[-1])
        return 0

    def succeeds(*command):
        if CPU_BUILD in command:
            index = script.TORCH_CPU_INDEX if script.TORCH_CPU_INDEX in command else "own"
            return index == state.cpu_build_from and not call(command)
        return has_torch() or command[-1] != "import torch"

    script.TOOLS.mkdir(parents=True)
    script.PYTHON.touch()
    script.subprocess, script.succeeds = SimpleNamespace(call=call), succeeds
    script.sys = SimpleNamespace(**vars(sys) | {"platform": "linux"})
    return state


def test_pytorch_comes_only_when_needed_and_only_once(script, machine):
    assert script.main(["classify"]) == 0
    assert machine.installed == ["--editable ."]
    assert script.main(["compare"]) == script.main(["compare"]) == script.main(["report"]) == 0
    assert machine.ran == ["classify", "compare", "compare", "report"]
    assert machine.installed[1:] == [
        f"{CPU_BUILD} --index-url {script.TORCH_CPU_INDEX} --retries 1",
        "--editable .[train]",
    ]


@pytest.mark.parametrize(("index", "build"), [("own", CPU_BUILD), (None, "torch==2.13.0")])
def test_the_users_own_index_serves_where_pytorchs_does_not(script, machine, index, build):
    machine.cpu_build_from = index
    script.main(["compare"])
    assert machine.installed[1:] == [build, "--editable .[train]"]


def test_a_newer_python_looks_for_the_one_that_noctule_needs(script):
    script.succeeds = lambda *command: command[:2] == ("py", "-3.14")
    assert script.base_python() == ["py", "-3.14"]
    script.succeeds = lambda *command: False
    with pytest.raises(SystemExit, match=r"needs Python 3\.14"):
        script.base_python()


def test_another_build_replaces_the_cpu_build_when_asked_for(script, machine, monkeypatch):
    script.main(["compare"])
    monkeypatch.setenv("NOCTULE_TORCH", "torch==2.13.0")
    script.main(["compare"])
    script.main(["compare"])
    assert machine.installed[3:] == ["--force-reinstall torch==2.13.0", "--editable .[train]"]


def test_an_intel_mac_is_told_why_it_will_not_do(script, machine):
    script.sys.platform, script.platform = "darwin", SimpleNamespace(machine=lambda: "x86_64")
    with pytest.raises(SystemExit, match="Intel Macs"):
        script.main(["classify"])


def test_a_failed_install_names_the_remedy_and_is_tried_again(script, machine):
    machine.pip_status = 1
    with pytest.raises(SystemExit, match=r"delete .*\.venv"):
        script.main(["classify"])
    machine.pip_status = 0
    script.main(["classify"])
    assert (len(machine.installed), machine.ran) == (2, ["classify"])


def test_a_half_made_environment_is_mended(script):
    script.TOOLS.mkdir(parents=True)
    script.PYTHON.write_text("cut short")
    script.make_environment()
    assert script.succeeds(script.PYTHON, "-m", "pip", "--version")


def test_a_command_that_lacks_pytorch_says_so_with_its_own_status(script, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from noctule.cli import main; main()"
    command = [sys.executable, "-c", program, "model", "import", "run.py", "--out", "b.noctule"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == script.NEEDS_TRAIN_EXTRA
    assert 'pip install ".[train]"' in done.stderr
