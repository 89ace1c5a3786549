"""Opens a lab's outer namespaces, and cleans up when its owner goes. Run by path, on the standard library alone."""

import contextlib
import json
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenarios.labs.inside import linux
else:
    sys.path.append(os.path.dirname(__file__))
    from inside import linux

Settings = dict[str, Any]
NODES = ("null", "zero", "full", "random", "urandom", "tty")


def in_namespaces(settings: Settings, work: Callable[[], None]) -> int:
    """Runs `work` as process 1 and root of new namespaces, and returns its id."""
    mapped, tell = os.pipe()
    pid = linux.clone(linux.ALL_NAMESPACES)
    if pid == 0:
        with linux.child():
            os.close(tell)
            if os.read(mapped, 1):
                linux.mount(None, "/", flags=linux.REC | linux.PRIVATE)
                work()
    for kind in ("uid", "gid"):
        mapping = ["0", str(settings[kind]), str(settings["ids"])]
        if os.geteuid() == 0:
            linux.write(f"/proc/{pid}/{kind}_map", " ".join(mapping))
        elif os.spawnlp(os.P_WAIT, f"new{kind}map", f"new{kind}map", str(pid), *mapping):
            raise OSError(f"new{kind}map failed")
    os.write(tell, b".")
    return pid


def attend(pid: int, owner: int) -> int:
    """Waits for a process 1, and ends it if the pipe to our owner closes. The kernel ends all others with it."""
    watch = select.poll()
    watch.register(owner, 0)
    watch.register(linux.pidfd_open(pid), select.POLLIN)
    watch.poll()
    os.kill(pid, signal.SIGKILL)
    return os.waitpid(pid, 0)[1]


def become_root() -> None:
    os.setgroups([])
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)


def seal(root: str, tun: str) -> None:
    """Makes the read-only image the root of the lab, with nothing of the host below it."""
    # The image may lie in a private home, which only our old id can enter.
    linux.mount(root, root, flags=linux.BIND)
    os.chdir(root)
    become_root()
    linux.read_only(".")
    for folder in ("dev", "run", "tmp"):
        linux.mount("tmpfs", folder, "tmpfs", options="size=16m,mode=755")
    for folder in ("dev/pts", "dev/shm", "dev/net", "run/devices", "run/new"):
        os.mkdir(folder)
    nodes = {name: f"/dev/{name}" for name in NODES}
    if os.path.exists(tun):
        nodes["net/tun"] = tun
    for name, source in nodes.items():
        linux.write(f"dev/{name}", "")
        linux.mount(source, f"dev/{name}", flags=linux.BIND)
        linux.read_only(f"dev/{name}")
    links = {"fd": "/proc/self/fd", "ptmx": "pts/ptmx", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
    links["log"] = "/run/log.sock"  # each device's own, where a desk listens
    for name, target in links.items():
        os.symlink(target, f"dev/{name}")
    linux.read_only("dev")
    linux.pivot()


def own_tun() -> str:
    """The host's node may be for root alone, so root makes the lab one, as a container engine does."""
    if os.geteuid() == 0:
        with contextlib.suppress(OSError):
            linux.unshare(linux.NEWNS)
            linux.mount(None, "/", flags=linux.REC | linux.PRIVATE)
            linux.mount("tmpfs", "/dev/pts", "tmpfs", options="size=4k")  # any folder that we do not need
            os.mknod("/dev/pts/tun", 0o020666, os.makedev(10, 200))
            return "/dev/pts/tun"
    return "/dev/net/tun"


@contextlib.contextmanager
def cgroups(memory_mib: int) -> Iterator[bool]:
    """Puts this process in cgroups of its own where it may, and yields whether memory is capped."""
    with open("/proc/self/cgroup") as table:
        own = {names: path for _, names, path in (line.strip().split(":", 2) for line in table)}
    size = str(memory_mib << 20)
    if "memory" in own:
        # The cpu group makes a lab one contender for the cores, however many processes it starts.
        # `tasks` moves one thread, and so avoids a kernel-wide lock.
        wanted = [
            (home, home, "tasks", limits)
            for names, path in own.items()
            for name, limits in (("memory", {"memory.limit_in_bytes": size}), ("cpu", {}))
            if name in names.split(",") and (home := f"/sys/fs/cgroup/{names}{path}")
        ]
    else:
        # Version 2 gives no controllers to the children of a group that has processes, so ours is a sibling.
        path = own.get("", "/")
        parent, home = f"/sys/fs/cgroup{os.path.dirname(path)}", f"/sys/fs/cgroup{path}"
        wanted = [(parent, home, "cgroup.procs", {"memory.max": size})]
    capped = False
    undo = contextlib.ExitStack()
    try:
        for parent, home, members, limits in wanted:
            with contextlib.suppress(OSError):
                group = f"{parent}/netgauntlet-{os.getpid()}"
                os.makedirs(group, exist_ok=True)
                undo.callback(os.rmdir, group)
                for name, value in limits.items():
                    linux.write(f"{group}/{name}", value)
                # Else a lab at its cap would fill the swap. A kernel that keeps no account of it has neither file.
                for name, value in (("memory.swap.max", "0"), ("memory.memsw.limit_in_bytes", size)):
                    if limits and os.path.exists(f"{group}/{name}"):
                        linux.write(f"{group}/{name}", value)
                linux.write(f"{group}/{members}", "0")
                undo.callback(linux.write, f"{home}/{members}", "0")
                capped = capped or bool(limits)
        yield capped
    finally:
        with contextlib.suppress(OSError):
            undo.close()


def lab(settings: Settings) -> int:
    tun = own_tun()

    def keep() -> None:
        seal(settings["root"], tun)
        os.execve(
            settings["command"][0], settings["command"], {**os.environ, "CAPPED": "1" if capped else ""}
        )

    with cgroups(settings["memory_mib"]) as capped:
        attend(in_namespaces(settings, keep), owner=0)
    return 0


def unpack(settings: Settings) -> int:
    def extract() -> None:
        os.chdir(settings["folder"])
        layers = [os.open(layer, os.O_RDONLY) for layer in settings["layers"]]
        become_root()
        os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", "root")  # what a killed run has left
        os.mkdir("root", 0o755)
        for layer in layers:
            os.dup2(layer, 0)
            if os.spawnlp(os.P_WAIT, "tar", "tar", "-xpf-", "-Croot", "--numeric-owner", "--exclude=./dev/*"):
                raise OSError("tar failed")

    return attend(in_namespaces(settings, extract), owner=1)


def check(settings: Settings) -> int:
    def mount_what_a_lab_mounts() -> None:
        become_root()
        linux.mount("proc", "/proc", "proc", linux.KERNEL_VIEW)
        linux.mount("tmpfs", "/tmp", "tmpfs")
        for folder in ("lower", "upper", "work"):
            os.mkdir(f"/tmp/{folder}")
        linux.overlay("/tmp/lower", "/tmp", "/tmp/lower")

    with cgroups(64) as capped:
        status = os.waitpid(in_namespaces(settings, mount_what_a_lab_mounts), 0)[1]
    if not status:
        print("cgroups" if capped else "rlimits")
    return status


if __name__ == "__main__":
    os.umask(0)
    asked = json.loads(sys.argv[1])
    try:
        sys.exit(bool({"lab": lab, "unpack": unpack, "check": check}[asked["job"]](asked)))
    except OSError as error:
        sys.exit(str(error))
