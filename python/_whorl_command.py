"""The `whorl` command of the wheel. It is outside the package, so that it imports nothing slow."""

import os
import sys
from importlib.util import find_spec


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        sys.exit(f"whorl: error: the Python package {package} is missing; install whorl again")
    return spec.submodule_search_locations[0]


def main() -> None:
    libraries = [_folder_of("pyarrow"), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
    os.execv(f"{_folder_of('whorl')}/whorl", ["whorl", *sys.argv[1:]])
