"""Modules that take the place of Pyodide's own.

As it starts, Pyodide imports these for features that the page never uses: an event loop, an installer, a console,
typed bindings, help texts and coloured tracebacks. With them it would load twice as much. Each keeps only what the
pinned version's start-up calls.
"""

STAND_INS = {
    "asyncio/__init__.py": "",
    "pyodide/__init__.py": "",
    "pyodide/code.py": "",
    "pyodide/_package_loader.py": """
class Folder:
    def __str__(self):
        return "/lib"

SITE_PACKAGES = DSO_DIR = Folder()

def init_loaded_packages():
    pass
""",
    "_pyodide/_base.py": """
from importlib import import_module as pyimport_impl

def eval_code(source, names=None):
    statement, _, expression = source.rpartition("; ")
    names = {} if names is None else names
    exec(statement, names)
    return eval(expression, names)
""",
    "_pyodide/docstring.py": """
def get_cmeth_docstring(function):
    return ""
""",
    "_pyodide/jsbind.py": """
from _pyodide_core import JsFuncSignature, js2py_default_call_result, py2js_default

no_default = object()
default_signature = JsFuncSignature(
    print, False, 0, (), (), py2js_default, (), (), (), py2js_default, js2py_default_call_result
)
""",
    # Of urllib.parse the page needs only quoting, and of zstd only frames.
    "ipaddress.py": "",
    "compression/zstd/_zstdfile.py": "ZstdFile = open = _nbytes = None",
    # dataclasses asks for a signature, to write a docstring, and does without.
    "inspect.py": """
def signature(*arguments, **options):
    raise ValueError

def iscoroutinefunction(function):
    return False

def unwrap(function):
    return function
""",
    "traceback.py": """
import sys

def format_exception(kind, error, trace):
    return [repr(error)]

def print_exception(kind, error, trace):
    print(repr(error), file=sys.stderr)
""",
    # Nothing made during start-up is garbage. The page's bridge turns the collector on again.
    # zipimport loads each module twice, the first time only to name its file.
    "sitecustomize.py": """
import gc
from zipimport import zipimporter

def get_filename(importer, name):
    ending = "/__init__.py" if importer.is_package(name) else ".py"
    return f"{importer.archive}/{name.replace('.', '/')}{ending}"

gc.disable()
zipimporter.get_filename = get_filename
""",
}
