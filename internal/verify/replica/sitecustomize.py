"""Points this interpreter's editable installs at the shadow copy, then runs the sitecustomize that it hides."""

import os
import sys

from shadowlens_paths import PATHS


def _within(directory: str, path: str) -> bool:
    return (path + os.sep).startswith(directory.rstrip(os.sep) + os.sep)


def _redirect(path: str) -> str:
    if not isinstance(path, str) or not os.path.isabs(path):
        return path
    real, top = os.path.realpath(path), PATHS["top"]
    if not _within(top, real):
        return path
    rest = os.path.relpath(real, top)
    copy = os.path.normpath(os.path.join(PATHS["copy"], rest))
    # Installed packages and the standard library are read where they are, even inside the project.
    prefix = os.path.realpath(sys.base_prefix)
    if "site-packages" in rest.split(os.sep) or (_within(top, prefix) and _within(prefix, real)):
        return path
    return path if _within(os.path.dirname(os.path.dirname(__file__)), real) else copy


def _redirect_installs() -> None:
    sys.path[:] = [_redirect(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            tables = [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
        elif name == "editables.redirector":  # hatchling and pdm
            tables = [getattr(module.RedirectingFinder, "_redirections", {})]
        else:
            continue
        for table in tables:
            for key, value in table.items():
                table[key] = [_redirect(path) for path in value] if isinstance(value, list) else _redirect(value)


def _run_hidden() -> None:
    here, this = os.path.dirname(__file__), sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != here]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


del sys.modules["shadowlens_paths"]
_redirect_installs()
_run_hidden()
