"""Makes the devices of the netns back end: each a copy-on-write root in namespaces nested in the lab's."""

import os
import resource
import signal
import socket

from . import device, job, linux

SCRATCH = "/run/new"


def devices(names: list[str], disk_mib: int, processes: int) -> None:
    job.spoiled = True
    failures, report = os.pipe()
    # Devices are charged together to the lab's root. Their sum is capped, which leaves room for the keeper.
    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    total = 2 * processes + 32 * len(names)
    resource.setrlimit(resource.RLIMIT_NPROC, (total if hard < 0 else min(total, hard), hard))
    for name in names:
        if os.fork() == 0:
            with linux.child(report):
                _create(name, disk_mib, processes, report)
    os.close(report)
    # The pipe closes once every device's first process has been executed.
    with open(failures) as pipe:
        if failure := pipe.read():
            raise OSError(failure.splitlines()[0])
    # A process or an interface in a namespace of its own would not be seen as the device's.
    for kind in ("user", "pid", "net", "mnt", "ipc"):
        linux.write(f"/proc/sys/user/max_{kind}_namespaces", "0")


def _create(name: str, disk_mib: int, processes: int, report: int) -> None:
    # Mounted from the lab's user namespace, so that the device's root cannot resize its disk.
    linux.unshare(linux.NEWNS)
    linux.mount("tmpfs", SCRATCH, "tmpfs", options=f"size={disk_mib}m,nr_inodes=16k,mode=755")
    os.chdir(SCRATCH)
    for folder in ("image", "upper", "work", "root", "shm"):
        os.mkdir(folder)
    os.chmod("shm", 0o1777)
    linux.mount("/", "image", flags=linux.BIND)
    linux.overlay("image", ".", "root")
    linux.mount("/dev", "root/dev", flags=linux.BIND | linux.REC)
    linux.mount("shm", "root/dev/shm", flags=linux.BIND)

    mapped, tell = os.pipe()
    pid = linux.clone(linux.ALL_NAMESPACES)
    if pid == 0:
        with linux.child(report):
            os.close(tell)
            if os.read(mapped, 1):
                _initialise(name)
    for table in ("uid_map", "gid_map"):
        linux.write(f"/proc/{pid}/{table}", "0 0 65536")
    device.adopt(name, pid, processes)
    os.write(tell, b".")


def _initialise(name: str) -> None:
    linux.mount("root", "root", flags=linux.BIND | linux.REC)  # a locked mount cannot become the root
    os.chdir("root")
    linux.mount("devpts", "dev/pts", "devpts", options="newinstance,ptmxmode=666,max=16")
    linux.pivot()
    socket.sethostname(name)
    linux.write("/etc/hostname", f"{name}\n")
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # inherited, so the kernel reaps the device's orphans
    os.execve("/usr/bin/sleep", ["init", "infinity"], {})
