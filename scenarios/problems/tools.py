"""The tools that lab problems choose from."""

import json
import shlex
from typing import Annotated

import yaml
from pydantic import Field

from netgauntlet.core import Json, Output
from scenarios.faults.steps import vtysh_command
from scenarios.labs.lab import Lab, Result
from scenarios.measure import probes
from scenarios.network import Flow, Port
from scenarios.problems import shows
from scenarios.problems.actions import Action, Failed, Misuse, compose
from scenarios.problems.naming import no_device

COMMAND_SECONDS = 10
OUTPUT_BYTES = 12_000
IPERF_PORT = 5209
LAB_TOOLS = (
    *("describe_network", "exec", "vtysh", "reachability", "ping", "traceroute"),
    *("throughput", "counters", "capture", "logs"),
)


class LabTools:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.network = lab.network

    def actions(self) -> list[Action]:
        return compose(LAB_TOOLS, self)

    def describe_network(self, device: str | None = None) -> str:
        """The design document, in YAML: how the network is meant to be, and its flows. Or one device's part."""
        design = dict(self.network.design)
        if device is not None:
            design = {"devices": {device: design.get("devices", {}).get(self.known(device))}}
        for title, allowed in (("allowed_flows", True), ("forbidden_flows", False)):
            flows = [
                f for f in self.network.flows if f.allowed == allowed and device in (None, f.source, f.target)
            ]
            design[title] = "".join(f"{flow}\n" for flow in flows)
        text = yaml.dump(design, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)
        return Output(text, design)

    def exec(self, device: str, command: str) -> str:
        """Runs a bash command as root on a device, for up to 10 seconds."""
        return self._run(device, command)

    def vtysh(self, device: str, commands: list[str] | str) -> str:
        """Gives commands, in order, to a router's FRR shell."""
        lines = [
            line
            for text in ([commands] if isinstance(commands, str) else commands)
            for line in text.splitlines()
        ]
        if not lines:
            raise Misuse("vtysh needs at least one command")
        if (shown := shows.directly(self.lab, self.own(device), lines, OUTPUT_BYTES)) is not None:
            return _text(shown)
        return self._run(device, vtysh_command(lines))

    def reachability(self) -> str:
        """Probes every intended flow: its loss, median round trip, and any detour or trouble with large packets."""
        readings = probes.examine(self.lab)
        detours = probes.detours(self.lab, readings)
        rows = {flow: _row(flow, reading, detours.get(flow)) for flow, reading in readings.items()}
        lines = (
            f"{flow}{'' if flow.allowed else ' [forbidden]'}: {row['reading']}" for flow, row in rows.items()
        )
        return Output("\n".join(lines), {"flows": list(rows.values())})

    def ping(
        self,
        device: str,
        target: str,
        count: Annotated[int, Field(ge=1, le=500)] = 10,
        size: Annotated[int, Field(ge=16, le=9000)] = 56,
    ) -> str:
        """Pings a device or an address, 200 times a second, without fragmenting."""
        return self._run(
            device, f"ping -nq -M do -i 0.005 -W 0.5 -c {count} -s {size} -- {self._address(target)}"
        )

    def traceroute(self, device: str, target: str) -> str:
        """Lists the routers on the way to a device or an address."""
        return self._run(device, f"traceroute -n -I -q 2 -w 0.5 -m 16 -N 32 -- {self._address(target)}")

    def throughput(self, device: str, target: str) -> str:
        """Measures TCP throughput from one device to another, for a second."""
        self.own(device)
        listen = (
            f"timeout 8 iperf3 -s -1 -p {IPERF_PORT} &>/dev/null & "
            f"until ss -Hltn sport {IPERF_PORT} | grep -q .; do sleep 0.01; done"
        )
        server = self.lab.run(self.own(target), listen, seconds=5)
        if not server.ok:
            return Failed(f"No server could be started on {target}. {server.output}")
        client = f"iperf3 -J -t 1 -p {IPERF_PORT} --connect-timeout 1500 -c {self._address(target)}"
        result = self.lab.run(device, client, COMMAND_SECONDS)
        try:
            report = json.loads(result.output)
            if "error" in report:
                return Failed(report["error"])
            rate, again = (
                report["end"]["sum_received"]["bits_per_second"],
                report["end"]["sum_sent"]["retransmits"],
            )
            data = {"mbit": round(rate / 1e6, 2), "retransmissions": again}
            return Output("{mbit:.2f} Mbit/s, {retransmissions} retransmissions".format(**data), data)
        except (ValueError, KeyError, TypeError):
            return _text(result)

    def counters(self, device: str) -> str:
        """A device's packet, error and drop counts: by interface, by queue, and for IP, ICMP, TCP and UDP."""
        return self._run(device, "ip -s link; tc -s qdisc; nstat -as 'Ip*' 'Icmp*' 'Tcp[A-D,F-Z]*' 'Udp*'")

    def capture(
        self,
        device: str,
        interface: str = "any",
        filter: str = "",
        seconds: Annotated[float, Field(gt=0, le=8)] = 2,
        count: Annotated[int, Field(ge=1, le=100)] = 30,
    ) -> str:
        """Shows packets on an interface, until `count` or `seconds` is reached. `filter` is in tcpdump's language."""
        tcpdump = shlex.join(
            ["tcpdump", "-lnp", "--immediate-mode", "-c", str(count), "-i", interface, "--", filter]
        )
        return self._run(device, f"timeout --preserve-status {seconds:.3f} {tcpdump}")

    def logs(self, device: str, lines: Annotated[int, Field(ge=1, le=200)] = 30) -> str:
        """The last lines of each log file on a device."""
        return self._run(device, f"find /var/log -name '*.log' -size +0 -exec tail -v -n {lines} {{}} +")

    def known(self, device: str) -> str:
        if device not in self.network:
            raise no_device(device, (device.name for device in self.network.devices))
        return device

    def own(self, device: str) -> str:
        if owner := self.network[self.known(device)].owner:
            raise Misuse(f"{device} belongs to {owner}, and you have no login there")
        return device

    def port(self, device: str, interface: str) -> Port:
        port = Port(self.own(device), interface)
        if port not in self.network.link_at:
            names = ", ".join(interface.name for interface in self.network[device].interfaces)
            raise Misuse(f"{device} has no cable on {interface!r}. It has: {names}")
        return port

    def _address(self, target: str) -> str:
        """A device's name stands for the address that the design gives it."""
        if target in self.network:
            design = self.network.design.get("devices", {}).get(target, {})
            entries = [design, *design.get("interfaces", {}).values()]
            addresses = [flow.address for flow in self.network.flows if flow.target == target]
            addresses += [entry["address"].partition("/")[0] for entry in entries if "address" in entry]
            if not addresses:
                raise Misuse(f"{target} has no address")
            target = addresses[0]
        return shlex.quote(target)

    def _run(self, device: str, command: str) -> str:
        return _text(self.lab.run(self.own(device), command, COMMAND_SECONDS, OUTPUT_BYTES))


def _row(flow: Flow, reading: probes.Reading, detour: str | None) -> Json:
    named = {key: getattr(flow, key) for key in ("source", "target", "address", "kind", "port", "allowed")}
    words = "; ".join(filter(None, [str(reading), detour]))
    return named | reading.figures() | {"detour": detour, "reading": words}


def _text(result: Result) -> Output:
    data: Json = {
        "output": result.output.rstrip(),
        "exit_code": None if result.timed_out else result.exit_code,
        "truncated": result.truncated,
        "timed_out": result.timed_out,
    }
    notes = [f"[output cut at {OUTPUT_BYTES} bytes]"] if result.truncated else []
    if result.timed_out:
        notes.append(f"[stopped after {COMMAND_SECONDS} s]")
    elif result.exit_code:
        notes.append(f"[exit code {result.exit_code}]")
    text = "\n".join(filter(None, [data["output"], *notes])) or "[no output]"
    return Output(text, data) if result.ok else Failed(text, data)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)
