"""Runs in Pyodide: imports the modules that /input names, and lists every library file then loaded."""

import sys

with open("/input") as names:
    for name in names.read().split():
        __import__(name)

specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
origins = {spec.origin for spec in specs if spec and spec.origin}
with open("/output", "w") as output:
    output.write("\n".join(origin.partition(".zip/")[2] for origin in origins if ".zip/" in origin))
