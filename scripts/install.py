"""Runs `pip install` with these arguments, and says every few seconds how far it has got.

Pip itself prints either hundreds of lines or none, and nothing at all during its longest step.
"""

import re
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

_PAUSE_SECONDS = 15
_FILE = re.compile(r"(?:Downloading|Using cached) \S+\.(?:whl|tar\.gz) \(([\d.]+) (bytes|kB|MB|GB)\)")
_MEGABYTES = {"bytes": 1e-6, "kB": 1e-3, "MB": 1, "GB": 1e3}
_INSTALLING = "Installing collected packages:"


class Installation:
    def __init__(self) -> None:
        self._found = self._to_install = 0
        self._megabytes = 0.0
        self._installed_before = _installed()

    def read(self, line: str) -> None:
        if line.startswith(("Collecting", "Processing")):
            self._found += 1
        elif file := _FILE.search(line):
            self._megabytes += float(file[1]) * _MEGABYTES[file[2]]
        elif line.startswith(_INSTALLING):
            self._to_install = len(line.split(","))

    def state(self) -> str:
        if self._to_install:
            return f"{len(_installed() - self._installed_before)} of {self._to_install} packages installed"
        return f"{self._found} packages found, {self._megabytes:.0f} MB fetched"


def _installed() -> set[Path]:
    return set(Path(sysconfig.get_path("purelib")).glob("*.dist-info"))


def main() -> int:
    installation, started = Installation(), time.monotonic()
    command = [sys.executable, "-u", "-m", "pip", "install", "--progress-bar", "off", *sys.argv[1:]]
    pip = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace")
    lines: list[str] = []

    def follow() -> None:
        for line in pip.stdout or ():
            lines.append(line)
            installation.read(line)

    reader = threading.Thread(target=follow, daemon=True)
    reader.start()
    reader.join(_PAUSE_SECONDS)
    while reader.is_alive():
        print(f"  {installation.state()}", flush=True)
        reader.join(_PAUSE_SECONDS)

    if pip.wait():
        print(*lines[-20:], sep="", end="", file=sys.stderr)  # pip explains a conflict of versions on stdout
    else:
        print(f"  done in {time.monotonic() - started:.0f} s")
    return pip.returncode


if __name__ == "__main__":
    sys.exit(main())
