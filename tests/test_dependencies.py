"""What pyproject.toml declares is what the package imports, and what its messages ask for."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from agentcli.errors import EXTRAS, missing_extra

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOR_USERS = {name: packages for name, packages in PROJECT["optional-dependencies"].items() if name != "dev"}
IMPORT = re.compile(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)", re.MULTILINE)


def name_of(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-").removesuffix("-slim")


def test_every_dependency_is_imported_and_every_import_is_declared():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "agentcli").rglob("*.py")]
    modules = {"".join(found) for source in sources for found in IMPORT.findall(source)}
    providers = packages_distributions()
    imported = {name_of(providers.get(module, [module])[0]) for module in modules - sys.stdlib_module_names}

    required = set(map(name_of, PROJECT["dependencies"]))
    optional = {name_of(package) for packages in FOR_USERS.values() for package in packages}
    assert required - imported == set() and imported - required - optional == {"agentcli"}


def test_a_missing_extra_names_its_packages():
    assert EXTRAS == FOR_USERS
    assert 'pip install "psycopg[binary]>=3.2"' in missing_extra("A store", "postgres")
