"""What the soaks share."""

from pathlib import Path

NETWORKS = "scenario=l2,routed,ospf,rip,isis,bgp,clos,campus,overlay,sdn"


def traces():
    """The mounts and the cgroups that a lab could leave behind."""
    return Path("/proc/mounts").read_text(), set(Path("/sys/fs/cgroup").glob("**/netgauntlet-[0-9]*"))
