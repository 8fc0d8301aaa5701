from graphlib import TopologicalSorter

import grimp

from tests.support.needs import ROOT


def test_no_modules_import_each_other_even_inside_functions():
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks"}
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "core.jobs" in TopologicalSorter(imports).static_order()  # a CycleError names the modules
