import inspect
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.metadata import version

import grimp

import noctule


def test_the_version_is_the_installed_one():
    assert noctule.__version__ == version("noctule")


def test_importing_loads_no_library():
    code = "import sys, noctule; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "importlib.metadata", "noctule.audio"}.isdisjoint(loaded)


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("noctule", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "noctule.errors" in imports["noctule.files"]
    TopologicalSorter(imports).prepare()  # A CycleError names the files.


def test_every_public_signature_can_be_read():
    """An annotation must be quoted if its type is imported only for type checking."""
    public = [getattr(noctule, name) for name in noctule.__all__]
    members = [member for each in filter(inspect.isclass, public) for member in vars(each).values()]
    functions = [each for each in public + members if inspect.isfunction(each)]
    assert {noctule.train, noctule.Survey.review} <= set(functions)
    for function in functions:
        inspect.signature(function)
