import subprocess
import sys
from importlib.metadata import version

import noctule


def test_the_version_is_the_installed_one():
    assert noctule.__version__ == version("noctule")


def test_importing_loads_no_library():
    code = "import sys, noctule; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "importlib.metadata", "noctule.audio"}.isdisjoint(loaded)
