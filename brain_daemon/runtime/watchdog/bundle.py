"""The watchdog as one file in the home, which outlives a broken or deleted environment."""

import io
import zipfile
from importlib.resources import files as package_files

_MODULES = """
    __init__ desktop files home hook_files incidents
    core/__init__ core/daily_line core/encoding core/errors core/liveness core/moment_format
    core/service_definitions sources/__init__ sources/service_files
    vault/__init__ vault/daily_note runtime/__init__ runtime/lock
    runtime/service/__init__ runtime/service/managers
    runtime/watchdog/__init__ runtime/watchdog/main runtime/watchdog/memory runtime/watchdog/options
""".split()
_MAIN = "from brain_daemon.runtime.watchdog.main import main\n\nmain()\n"


def content() -> bytes:
    """The same bytes for the same code, so that an outdated copy shows."""
    package, data = package_files("brain_daemon"), io.BytesIO()
    with zipfile.ZipFile(data, "w") as bundle:
        bundle.writestr(zipfile.ZipInfo("__main__.py"), _MAIN)
        for module in _MODULES:
            source = package.joinpath(*f"{module}.py".split("/")).read_bytes()
            bundle.writestr(zipfile.ZipInfo(f"brain_daemon/{module}.py"), source)
    return data.getvalue()
