"""A request to the keeper names its instrument by the function itself, so that mypy checks it."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from netgauntlet.core import Outage
from scenarios.labs import keeper
from scenarios.labs.inside import device, loader, watch
from scenarios.labs.netns import NetnsLab
from tests.support.labs import pair

ROOT = Path(__file__).parents[3]
MODULES = {path.stem for path in Path(loader.__file__).parent.glob("*.py")}
CALLER = """
from typing import assert_type
from scenarios.labs.inside import settings, state, watch
from scenarios.labs.lab import Lab

def use(lab: Lab) -> None:
    assert_type(lab.ask(state.settle, quiet=1, seconds=2), bool)
    assert_type(lab.start(state.routes).result(5), int)
    assert_type(lab.start(watch.outages, checks=[], every=1).ready().stop(), list[list[float]])
    lab.ask("state.settle", deadline=5, quiet=1, seconds=2)
    lab.ask(settings.read, name=1)  # wrong
    lab.ask(settings.read, device="a")  # wrong
    lab.start(watch.outages, checks=[])  # wrong
    lab.ask(state.read)["a"]["program"]  # wrong
"""
AS_ON_A_MAC = """
import ctypes, importlib, os, select, socket, sys
ctypes.CDLL = None
del os.O_PATH, os.O_TMPFILE, os.pidfd_open, os.pipe2, select.epoll
del socket.AF_PACKET, socket.AF_NETLINK, socket.SO_PEERCRED, socket.SO_MARK, socket.PACKET_OUTGOING
for name in sys.argv[1:]:
    importlib.import_module(f"scenarios.labs.inside.{name}")
"""
AS_WITH_CONDA = """
import os, signal
del os.pidfd_open
from scenarios.labs.namespaces import attend
owner, other_end = os.pipe()
os.close(other_end)
print(signal.Signals(attend(os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "30"), owner)).name)
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, timeout=300)


def test_a_lab_ends_with_its_owner_on_condas_python():
    ended = python("-c", AS_WITH_CONDA)
    assert (ended.stdout, ended.stderr) == ("SIGKILL\n", "")


def test_mypy_rejects_wrong_arguments_and_a_misread_reply(tmp_path):
    (caller := tmp_path / "caller.py").write_text(CALLER)
    report = python("-m", "mypy", caller).stdout
    wrong = {number for number, line in enumerate(CALLER.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"caller\.py:(\d+): error", report))) == wrong, report


def test_the_source_makes_no_request_that_mypy_cannot_check():
    """That is one by a string, or with an argument by position, which mypy allows and the keeper does not."""
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["mypy"]["packages"]
    requests = [
        (f"{path}:{call.lineno}", call.args)
        for package in packages
        for path in (ROOT / package).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "") in ("ask", "start") and call.args
        if ast.unparse(call.func.value).endswith("lab")
        or ast.unparse(call.args[0]).strip("'").split(".")[0] in MODULES
        if path.parent.name != "inside"
    ]
    assert requests
    assert [where for where, given in requests if isinstance(given[0], ast.Constant) or given[1:]] == []


def test_instruments_import_without_linux_or_the_images_libraries():
    done = python("-c", AS_ON_A_MAC, *MODULES)
    assert done.returncode == 0, done.stderr


def test_a_function_from_elsewhere_is_refused():
    with pytest.raises(TypeError, match="no instrument"):
        NetnsLab().start(pair)


def test_the_function_and_its_released_name_make_the_same_request():
    with NetnsLab().deploy(pair()) as lab:
        assert lab.ask(device.names) == lab.ask("device.names") == ["a", "b"]
        assert lab.start(watch.outages, checks=[], every=0.01).ready().stop() == []
        with pytest.raises(Outage, match=r"state\.settle did not answer within 0\.05 s"):
            lab.ask("state.settle", deadline=0.05, quiet=5, seconds=5)
    assert keeper.Keeper is keeper.KeeperClient
