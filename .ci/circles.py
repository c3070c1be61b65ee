"""Refuse any circle of imports among the modules of field_test, those inside functions included."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp


def main() -> int:
    graph = grimp.build_graph("field_test", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        print("An import circle:", " -> ".join(reversed(error.args[1])))
        return 1
    print(f"No import circle among {len(imports)} modules.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
