"""Reads what an operator can set on a device, without what moves by itself: counters, timers and learned routes."""

import base64
import contextlib
import glob
import hashlib
import itertools
import json
import os
import re
import socket
import stat
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from . import device, linux, shell, state

Json = dict[str, Any]
FOLDERS = ("/etc", "/srv", "/var/www")
MOST_FILES, MOST_BYTES, DEEPEST = 5000, 1 << 20, 8
SYSCTLS = ("ipv4/ip_*", "ipv4/icmp_*", "ipv4/conf/*/*", "ipv6/conf/*/forwarding", "ipv6/conf/*/disable_ipv6")
# These appear when the kernel loads their module, so only a value other than its own is a setting.
CONNTRACK = {"nf_conntrack_tcp_loose": "1", "nf_conntrack_tcp_timeout_established": "432000"}
FRR = {"bfdd", "zebra", "staticd", "ospfd", "ospf6d", "bgpd", "ripd", "ripngd", "isisd"}
LEARNED = {"ospf", "bgp", "isis", "rip", "ripng", "zebra", "ra", "redirect", *map(str, range(186, 199))}
# Left in the background, these only look.
OBSERVERS = {"ping", "tcpdump", "traceroute", "tracepath", "mtr", "timeout", "sleep", "tail"}
WIREGUARD = {
    "PrivateKey": "private_key",
    "ListenPort": "listen_port",
    "FwMark": "fwmark",
    "PublicKey": "public_key",
    "PresharedKey": "preshared_key",
    "AllowedIPs": "allowed_ip",
    "PersistentKeepalive": "persistent_keepalive_interval",
}
MOVING = re.compile(
    r"timer|^root_|^topology_change|^fdb_n_learned|^(expires|flags|valid_life|preferred_life)"
)


class Listing(TypedDict):
    lines: dict[str, list[str]]  # by aspect
    ruleset: str
    switching: str  # Open vSwitch's entries
    routes: NotRequired[list[Json]]  # as `ip -json` gives them. A wrecked device has none


def read(name: str) -> dict[str, str]:
    """A digest for each aspect. A device that has been wrecked has fewer of them."""
    aspects: Json = {}
    with contextlib.suppress(device.Down, OSError, ValueError):
        aspects["services"], running = _services(name)
        aspects["files"] = [_files(name, folder) for folder in FOLDERS]
        daemons = [(name, daemon, ["write terminal"]) for daemon in sorted(FRR & running)]
        aspects["configuration"] = [state.vty(daemons), _tunnels(name) if "wireguard-go" in running else []]
        with device.network(name):
            aspects["sysctls"] = _sysctls()
            ruleset = re.sub(r" expires \w+", "", _output("nft", "--stateless", "list", "ruleset"))
            aspects["filters"] = [ruleset, _switch_flows(name) if "ovs-vswitchd" in running else []]
            aspects |= _kernel()
            aspects["configuration"][1] += aspects.pop("tunnels")
    return {key: hashlib.sha1(json.dumps(value).encode()).hexdigest() for key, value in aspects.items()}


def listing(name: str) -> Listing:
    """What is in force on a device."""
    found: Listing = {"ruleset": "", "switching": "", "lines": {}}
    with contextlib.suppress(device.Down, OSError, ValueError):
        running = _services(name)[1]
        lines = found["lines"]
        lines["programs"] = sorted(running - OBSERVERS)
        daemons = [(name, daemon, ["write terminal"]) for daemon in sorted(FRR & running)]
        lines["configuration"] = [line for text in state.vty(daemons) for line in _headed(text or "")]
        lines["tunnels"] = _tunnels(name) if "wireguard-go" in running else []
        with device.network(name):
            found["ruleset"] = _output("nft", "--stateless", "list", "ruleset")
            found["switching"] = "\n".join(_switch_flows(name)) if "ovs-vswitchd" in running else ""
            lines["sysctls"] = [f"{path}={value.strip()}" for path, value in _sysctls().items()]
            kernel = _kernel(all_routes=True)
            found["routes"], neighbours = kernel.pop("routes")
            lines["tunnels"] += kernel.pop("tunnels")
            lines["queues"] = [
                re.sub(r" \w+: | refcnt \d+", " ", one) for one in kernel.pop("queues").splitlines()
            ]
            kernel |= {"neighbours": neighbours, "rules": kernel["rules"][0]}
            lines |= {aspect: [json.dumps(one) for one in entries] for aspect, entries in kernel.items()}
    return found


def lines_of(name: str, paths: list[str]) -> list[str]:
    """Each line of the device's files, after its path. The device decides what kind of file each is."""
    lines = []
    for path in paths:
        with contextlib.suppress(OSError, device.Down), device.file(name, path) as ours:
            with open(os.open(ours, os.O_NONBLOCK), "rb", 0) as file:
                text = (file.read(MOST_BYTES) or b"").decode(errors="replace")
            lines += [f"{path}: {line.strip()}" for line in text.splitlines() if line.strip()[:1] not in "#"]
    return lines


def _headed(config: str) -> Iterator[str]:
    """FRR's lines, each with the heading that it is under."""
    heading = ""
    for line in config.splitlines():
        if line.startswith(" "):
            yield f"{heading}:{line}"
        else:
            yield (heading := line)


def _output(*argv: str, stdin: str = "") -> str:
    return shell.execute(list(argv), 5, 16 << 20, stdin)["output"]


def _kernel(all_routes: bool = False) -> Json:
    batch = "addr show\nroute show table all\nrule show\nneigh show nud permanent\n"
    links, routes, rules, neighbours = map(
        json.loads, _output("ip", "-j", "-d", "-batch", "-", stdin=batch).splitlines()
    )
    queues = "".join(f"{kind} show dev {link['ifname']}\n" for link in links for kind in ("class", "filter"))
    tunnels = [link["ifname"] for link in links if link.get("linkinfo", {}).get("info_kind") == "wireguard"]
    return {
        "tunnels": sorted(line for interface in tunnels[:16] for line in _kernel_tunnel(interface)),
        "links": [_link(link) for link in links],
        "addresses": [
            (link["ifname"], entry["local"], entry["prefixlen"])
            for link in links
            for entry in link["addr_info"]
            if entry["family"] == "inet" or not (entry["scope"] == "link" or entry.get("dynamic"))
        ],
        "routes": [[_steady(route) for route in routes if all_routes or _is_set(route)], neighbours],
        "rules": [rules, _output("ip", "-6", "rule")],
        "queues": re.sub(
            r"direct_packets_stat \d+", "", _output("tc", "-batch", "-", stdin=f"qdisc\n{queues}")
        ),
    }


def _link(link: Json) -> list[Any]:
    flags = sorted({"UP", "NOARP"} & set(link["flags"]))
    details = _steady(link.get("linkinfo", {}).get("info_data", {}))
    return [*(link.get(key) for key in ("ifname", "address", "mtu", "master", "txqlen")), flags, details]


def _steady(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _steady(item) for key, item in value.items() if not MOVING.search(key)}
    return [_steady(item) for item in value] if isinstance(value, list) else value


def _is_set(route: Json) -> bool:
    """A daemon's routes, and the kernel's own for IPv6, come and go with neighbours and carrier."""
    protocol = route.get("protocol", "boot")
    if protocol == "kernel":
        return "pref" not in route
    return protocol == "boot" or not (protocol in LEARNED or "nhid" in route)


def _sysctls() -> dict[str, str]:
    values = {}
    for path in sorted(path for pattern in SYSCTLS for path in glob.glob(f"/proc/sys/net/{pattern}")):
        with contextlib.suppress(OSError):
            values[path] = linux.read(path)
    for name, default in CONNTRACK.items():
        with contextlib.suppress(OSError):
            if (value := linux.read(path := f"/proc/sys/net/netfilter/{name}")).strip() != default:
                values[path] = value
    return values


def _services(name: str) -> tuple[list[tuple[int, str, bool]], set[str]]:
    """Each process that no other one looks after, and the names of all that can answer. Workers come and go."""
    first, found = device.pid(name), {}
    for pid, parent, _ in device.family(name):
        with contextlib.suppress(OSError):
            head, _, tail = linux.read(f"/proc/{pid}/stat").rpartition(") ")
            if pid != first and tail[0] != "Z":
                found[pid] = parent, head.partition("(")[2], tail[0] == "T"
    services = [
        (pid, program, stopped)
        for pid, (parent, program, stopped) in sorted(found.items())
        if stopped or (parent not in found and program not in OBSERVERS)
    ]
    return services, {program for _, program, stopped in found.values() if not stopped}


def _files(name: str, folder: str) -> list[tuple[str, str]]:
    born = os.stat(f"{device.FOLDER}/{name}").st_ctime - 1
    with contextlib.suppress(OSError), device.file(name, folder) as top:
        return list(itertools.islice(_written(top, "", born), MOST_FILES))
    return []


def _written(top: str, folder: str, since: float) -> Iterator[tuple[str, str]]:
    """A copy-on-write root copies each folder above a written file, so the others need no visit."""
    for entry in sorted(os.scandir(f"{top}{folder}/"), key=lambda entry: entry.name):
        path = f"{folder}/{entry.name}"
        if entry.name.endswith(".sav") or "dhclient-new" in entry.name:
            continue
        with contextlib.suppress(OSError):
            status, content = entry.stat(follow_symlinks=False), ""
            if status.st_ctime >= since and stat.S_ISDIR(status.st_mode) and path.count("/") < DEEPEST:
                yield from _written(top, path, since)
            elif status.st_ctime >= since and stat.S_ISREG(status.st_mode):
                with open(os.open(entry.path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                    content = hashlib.sha1(file.read(MOST_BYTES) or b"").hexdigest()
            yield path, f"{status.st_mode} {content}"


def _sockets(name: str, folder: str, ending: str) -> Iterator[str]:
    with contextlib.suppress(OSError), device.file(name, folder) as top:
        for entry in sorted(entry for entry in os.listdir(top) if entry.endswith(ending))[:16]:
            with device.file(name, f"{folder}/{entry}") as path:
                yield path.replace("self", str(os.getpid()))


def _tunnels(name: str) -> list[str]:
    """WireGuard's keys, ports and peers, which its daemon holds."""
    lines = []
    for path in _sockets(name, "/run/wireguard", ".sock"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as control:
            control.settimeout(2)
            control.connect(path)
            control.sendall(b"get=1\n\n")
            control.shutdown(socket.SHUT_WR)
            lines += control.makefile(errors="replace").read(MOST_BYTES).splitlines()
    return sorted(line for line in lines if not line.startswith(("last_handshake", "tx_", "rx_", "endpoint")))


def _kernel_tunnel(interface: str) -> Iterator[str]:
    """The same, in wireguard-go's words, where the kernel has WireGuard itself."""
    for line in _output("wg", "showconf", interface).splitlines():
        name, _, value = line.partition(" = ")
        if name.endswith("Key"):
            value = base64.b64decode(value).hex()
        if name in WIREGUARD:
            yield from (f"{WIREGUARD[name]}={one}" for one in value.split(", "))


def _switch_flows(name: str) -> list[str]:
    """Open vSwitch's flows, apart from those that expire."""
    return sorted(
        line
        for path in _sockets(name, "/run/openvswitch", ".mgmt")
        for line in _output(
            "ovs-ofctl", "-O", "OpenFlow10,OpenFlow13", "--no-stats", "dump-flows", f"unix:{path}"
        ).splitlines()
        if "actions=" in line and "_timeout=" not in line
    )
