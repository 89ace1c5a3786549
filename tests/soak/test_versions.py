"""The oldest packages that pyproject.toml allows on Python 3.11, and the newest on the newest Python: `make test-slow`.

NETGAUNTLET_OLDEST_PYTHON and NETGAUNTLET_NEWEST_PYTHON name the interpreters. Otherwise micromamba gets them.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import polars as pl
import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from uv import find_uv_bin

from tests.support.commands import ROOT
from tests.support.labs import need_engine

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

# Every extra but `inspect`, which test_training.py installs by itself.
EXTRAS = "anthropic", "dask", "gym", "mlflow", "notebooks", "wandb-report"
TOOLS = "hypothesis", "openai", "pytest", "pytest-timeout"
# Quick tests, each with the packages that it is here for. The sweeps use the rest.
PARTS = {
    "agents/test_calls.py": "jsonschema",
    "agents/test_dialects.py": "anthropic httpx2",
    "agents/test_metered.py": "starlette uvicorn",
    "agents/test_sandbox.py": "",  # for the interpreter: conda's lacks some of `os`
    "analysis/test_mlflow.py": "mlflow",
    "analysis/test_notebooks.py": "altair marimo nbformat",
    "analysis/test_paper.py": "matplotlib",
    "analysis/test_stats.py": "numpy scipy",
    "analysis/test_wandb.py": "wandb wandb-workspaces",
    "flows/test_arguments.py": "hydra-core omegaconf pydantic",
    "flows/test_mcp.py::test_the_official_client_solves_a_case_over_both_transports": "mcp",
    "flows/test_option_files.py": "hydra-core pyyaml",
    "flows/test_training.py::test_check_env_passes_without_a_warning": "gymnasium",
    "scenarios/networks/test_kathara_habits.py::test_older_habits_work_and_the_lookup_is_learned": "dnspython",
    "scenarios/networks/test_kathara_import.py": "fs kathara",
    "scenarios/problems/policy/test_kubectl.py": "jsonpatch python-jsonpath",
    "scenarios/test_text.py": "chardetng-py python-dotenv webencodings",
    "scenarios/traffic/test_files.py": "dpkt",
    "test_tether.py": "polars",
}


def run(*command, cwd=ROOT, **environment):
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def interpreter(age, folder):
    variable = f"NETGAUNTLET_{age.upper()}_PYTHON"
    if named := os.environ.get(variable):
        return named
    if age == "oldest" and sys.version_info[:2] == (3, 11):
        return sys.executable
    if not shutil.which("micromamba"):
        pytest.skip(f"The {age} Python is not tested: set {variable}, or install micromamba")
    wanted = "python=3.11" if age == "oldest" else "python=3.14"  # chardetng-py has no wheel for 3.15
    run("micromamba", "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", wanted)
    return folder / "bin/python"


@pytest.fixture(scope="module", params=["oldest", "newest"])
def age(request):
    return request.param


@pytest.fixture(scope="module")
def python(age, tmp_path_factory):
    """With the dependencies alone. Our own code comes from this checkout, through PYTHONPATH."""
    folder = tmp_path_factory.mktemp(age)
    run(find_uv_bin(), "venv", "-p", interpreter(age, folder / "python"), folder / "venv")
    install = find_uv_bin(), "pip", "install", "-p", folder / "venv", "--compile-bytecode"
    resolution = "lowest-direct" if age == "oldest" else "highest"
    run(*install, f"--resolution={resolution}", "-r", "pyproject.toml", *(f"--extra={one}" for one in EXTRAS))
    run(*install, *TOOLS)
    yield folder / "venv/bin/python"
    shutil.rmtree(folder)


@pytest.mark.parametrize("age", ["oldest"], indirect=True)
def test_each_declared_bound_is_the_version_that_is_tested(python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + [
        line for one in EXTRAS for line in project["optional-dependencies"][one]
    ]
    listed = json.loads(run(find_uv_bin(), "pip", "list", "-p", python, "--format=json"))
    installed = {package["name"]: Version(package["version"]) for package in listed}
    bounds = {
        wanted.name: Version(next(one.version for one in wanted.specifier if one.operator == ">="))
        for wanted in map(Requirement, lines)
    }
    assert bounds == {name: installed[name] for name in bounds}


@pytest.mark.parametrize(
    "keys",
    ["scenario=ospf", "scenario=l2 executor=dask executor.workers=1", "scenario=overlay backend=kathara"],
)
def test_a_sweep_and_its_report(python, keys, tmp_path):
    if "kathara" in keys:
        need_engine()
    state = python.parents[2] / "state"  # an older Prefect cannot open a newer one's database
    sweep = "fault=link_down", "agent=oracle,noop", "concurrency=1", "out=out", *keys.split()
    run(python, "-m", "flows.sweep", *sweep, cwd=tmp_path, NETGAUNTLET_STATE=str(state))
    episodes = pl.read_parquet(tmp_path / "out/episodes.parquet")
    assert dict(episodes.select("agent", "success").rows()) == {"oracle": True, "noop": False}
    assert "oracle" in (tmp_path / "out/report.html").read_text() and list(tmp_path.rglob("*.wandb"))


def test_quick_tests_of_each_dependency(python, tmp_path):
    options = "-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"
    assert " passed" in run(python, "-m", "pytest", *options, *(f"tests/{part}" for part in PARTS))


def test_psutil_measures_memory(python):
    code = "import psutil; from flows.measures.labs import mib; print(mib({psutil.Process()}))"
    assert float(run(python, "-c", code)) > 10
