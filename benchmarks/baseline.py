"""BatDetect2 1.3.1 at its default settings, in an environment of its own.

It is installed on first use, in the folder that BATDETECT2_VENV names, or else in the checkout.
"""

import json
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

HOME = Path(os.environ.get("BATDETECT2_VENV", Path(__file__).parents[1] / ".venv-batdetect2"))
PYTHON = HOME / ("Scripts" if os.name == "nt" else "bin") / "python"
NEEDS = ("torch==2.13.0", "librosa", "audioread", "pandas", "matplotlib", "scikit-learn", "click")


def batdetect2(paths: list[Path]) -> dict:
    """Its species, its best guess for each file, its start-up time and its working time."""
    if not (HOME / "ready").exists():
        venv.create(HOME, with_pip=True)
        subprocess.check_call([PYTHON, "-m", "pip", "install", "-q", *NEEDS])
        subprocess.check_call(
            [PYTHON, "-m", "pip", "install", "-q", "--no-deps", "batdetect2==1.3.1"]
        )
        (HOME / "ready").touch()
    listing = json.dumps([str(path) for path in paths])
    output = subprocess.check_output([PYTHON, __file__], input=listing, text=True)
    # It misspells the barbastelle's genus.
    return json.loads(output.splitlines()[-1].replace("Barbastellus b", "Barbastella b"))


def _work(paths: list[str]) -> dict:
    started = time.perf_counter()
    from batdetect2 import api

    api.process_file(paths[0])  # libraries that load on first use count as start-up
    ready = time.perf_counter()
    guesses = [api.process_file(path)["pred_dict"]["class_name"] for path in paths]
    return {
        "species": api.config["class_names"],
        "guesses": guesses,
        "start_s": ready - started,
        "work_s": time.perf_counter() - ready,
    }


if __name__ == "__main__":
    print(json.dumps(_work(json.load(sys.stdin))))
