"""Installs the last commit as users do, with the newest packages that it allows: `make test-slow`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest

from tests.support.commands import ROOT
from tests.support.users import as_nobody, needs_root

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

PIP = sys.executable, "-m", "pip"
OUTSIDE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
SWEEP = "scenario=chain,ospf", "fault=low_ttl,loss", "agent=oracle", "out=out"


def run(*command, cwd, **environment):
    done = subprocess.run(command, cwd=cwd, env=OUTSIDE | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def public():
    """A folder that every user can enter, which pytest's are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, public):
    source, venv = f"git+{ROOT.as_uri()}", public / request.param
    if request.param == "wheel":
        run(*PIP, "wheel", "--no-deps", source, cwd=public)
        source = next(public.glob("*.whl"))
    run("/usr/bin/python3", "-m", "venv", "--without-pip", venv, cwd=public)  # ours may lie in a private home
    run(*PIP, "--python", venv, "install", source, cwd=public)
    return venv / "bin"


def assert_solved(folder):
    episodes = pl.read_parquet(folder / "out/episodes.parquet")
    assert episodes["success"].to_list() == [True] * 4
    assert set(episodes["scenario"]) == {"chain", "ospf"}
    assert (folder / "out/report.html").stat().st_size and list((folder / "out").rglob("*.wandb"))


def test_a_sweep_with_a_config_folder_named_in_the_environment(programs, tmp_path):
    conf = shutil.copytree(ROOT / "docs/examples/conf", tmp_path / "mine")
    (empty := tmp_path / "empty").mkdir()
    own = {"NETGAUNTLET_CONF": str(conf), "NETGAUNTLET_STATE": str(tmp_path / "state")}
    run(programs / "python", "-m", "flows.sweep", *SWEEP, cwd=empty, **own)
    assert_solved(empty)


@needs_root
def test_an_ordinary_user_builds_the_image_and_sweeps_with_a_config_folder_at_hand(programs, public):
    home = public / "home"
    folder = home / programs.parent.name
    shutil.copytree(ROOT / "docs/examples/conf", folder / "conf")
    done = as_nobody(home, programs / "netgauntlet", "sweep", *SWEEP, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_solved(folder)
