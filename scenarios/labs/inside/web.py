"""A client that uses a service as a program would: by its name, over TLS, and to the end of the answer."""

import os
import random
import select
import socket
import struct
import time
from functools import lru_cache
from typing import Any

from . import clients, device

Json = dict[str, Any]
TRUST = "/etc/ssl/certs/ca-certificates.crt"
REQUEST_SECONDS, LOOKUP_SECONDS = 2.0, 0.7  # the second is for each resolver
A, AAAA, TRUNCATED = 1, 28, 0x200
MARK = b"X-Request: "  # the header in which an origin repeats the request's token


class Connection:
    """Make it in the source's network. Every failure is an OSError that says at which stage it came."""

    def __init__(self, check: Json, deadline: float) -> None:
        self.check, self.deadline = check, deadline
        address = lookup(check) if check["name"] else check["address"]
        self.socket: Any = socket.socket(clients.family(address))
        try:
            mark(self.socket, check["dscp"])
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            there = check | {"address": address}
            try:
                clients.connect(self.socket, there, deadline - time.monotonic())
            except OSError as error:
                raise type(error)(f"connecting to {address}: {error.strerror or error}") from None
            check["own_port"] = there["own_port"]
            if check["port"] == 443:
                self.socket = _context(_read(check["source"], TRUST, 1 << 18)).wrap_socket(
                    self.socket, server_hostname=check["name"] or address, do_handshake_on_connect=False
                )
                self._patiently("in the TLS handshake", self.socket.do_handshake)
        except BaseException:
            self.close()
            raise

    def get(self, size: int) -> None:
        """Fetches `size` bytes, and notes the request's token in the check."""
        token = self.check["token"] = os.urandom(8).hex()
        host = self.check["name"] or self.check["address"]
        request = f"GET /objects/{size}?id={token} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()
        self._patiently("sending the request", self.socket.send, request)
        head = b""
        while b"\r\n\r\n" not in head and len(head) < 1 << 16:
            head += self._receive("waiting for the answer")
        head, _, body = head.partition(b"\r\n\r\n")
        status = head.partition(b"\r\n")[0].partition(b" ")[2][:60].decode(errors="replace")
        if not status.startswith("200"):
            raise OSError(f"HTTP {status}")
        if token.encode() not in head:
            raise OSError("the answer is not the application's")
        got = len(body)
        while got < size:
            got += len(self._receive("in the body"))

    def close(self) -> None:
        self.socket.close()

    def _receive(self, stage: str) -> bytes:
        if data := self._patiently(stage, self.socket.recv, 1 << 18):
            return data
        raise ConnectionResetError(f"closed {stage}")

    def _patiently(self, stage: str, call: Any, *arguments: Any) -> Any:
        import ssl  # which takes 20 ms, and only a production lab needs

        while True:
            try:
                return call(*arguments)
            except (BlockingIOError, ssl.SSLWantReadError):
                try:
                    clients.wait(self.socket, select.POLLIN, self.deadline)
                except TimeoutError:
                    raise TimeoutError(f"timed out {stage}") from None
            except ssl.SSLCertVerificationError as error:
                raise OSError(f"TLS: {error.verify_message}") from None
            except ssl.SSLError as error:
                raise OSError(f"{error.reason or 'closed'} {stage}") from None
            except OSError as error:
                raise type(error)(f"{error.strerror} {stage}") from None


def web(check: Json, timeout: float) -> float:
    """One request on a connection of its own. Of a periodic job's download it takes only the start."""
    began = time.monotonic()
    connection = Connection(check, began + timeout + REQUEST_SECONDS)
    try:
        connection.get(0 if check["kind"] == "job" else check["size"])
    finally:
        connection.close()
    return (time.monotonic() - began) * 1000


def mark(sender: socket.socket, dscp: int) -> None:
    if sender.family == socket.AF_INET:
        sender.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, dscp << 2)
    else:
        sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_TCLASS, dscp << 2)


def lookup(check: Json) -> str:
    """As the C library does: the source's resolvers in turn, and over TCP if the answer does not fit."""
    lines = [line.split() for line in _read(check["source"], "/etc/resolv.conf", 4096).splitlines()]
    resolvers = [words[1] for words in lines if words[1:] and words[0] == "nameserver"][:3]
    if any(words[:1] == ["options"] and "rotate" in words for words in lines):
        random.shuffle(resolvers)
    kind = AAAA if ":" in check["address"] else A
    labels = b"".join(bytes([len(label)]) + label.encode() for label in check["name"].split("."))
    query = os.urandom(2) + struct.pack("!5H", 0x100, 1, 0, 0, 0) + labels + struct.pack("!BHH", 0, kind, 1)
    reason = "no resolver is set"
    for resolver in resolvers:
        try:
            reply = _ask(resolver, query)
        except OSError as error:
            reason = f"{error.strerror or error}"
            continue
        flags, _, answers = struct.unpack_from("!3H", reply, 2)
        if found := _addresses(reply, len(query), answers, kind):
            return random.choice(found)
        reason = clients.DNS_ERRORS.get(flags & 15, "no such record")
        if flags & 15 in (0, 3):  # a firm no
            break
    raise OSError(f"looking up {check['name']}: {reason}")


def _ask(resolver: str, query: bytes) -> bytes:
    with socket.socket(clients.family(resolver), socket.SOCK_DGRAM) as udp:
        reply = clients.exchange(udp, query, LOOKUP_SECONDS, (resolver, 53))[0]
    if not int.from_bytes(reply[2:4]) & TRUNCATED:
        return reply
    with socket.socket(clients.family(resolver)) as tcp:
        clients.connect(tcp, {"address": resolver, "port": 53}, LOOKUP_SECONDS)
        tcp.send(len(query).to_bytes(2) + query)
        reply, deadline = b"", time.monotonic() + LOOKUP_SECONDS
        while len(reply) < 2 + int.from_bytes(reply[:2]):
            clients.wait(tcp, select.POLLIN, deadline)
            if not (data := tcp.recv(1 << 16)):
                raise OSError("the resolver closed the connection")
            reply += data
    return reply[2:]


def _addresses(reply: bytes, at: int, answers: int, wanted: int) -> list[str]:
    found = []
    for _ in range(answers):
        while 0 < reply[at] < 0xC0:
            at += 1 + reply[at]
        at += 2 if reply[at] else 1  # a name ends in a pointer, or in an empty label
        kind, length = struct.unpack_from("!H6xH", reply, at)
        at += 10 + length
        if kind == wanted:
            family = socket.AF_INET if kind == A else socket.AF_INET6
            found.append(socket.inet_ntop(family, reply[at - length : at]))
    return found


def _read(name: str, path: str, most: int) -> str:
    try:
        # Without blocking, since the device decides what kind of file this is.
        with device.file(name, path) as ours, open(os.open(ours, os.O_NONBLOCK), "rb", 0) as file:
            return (file.read(most) or b"").decode("ascii", errors="ignore")
    except OSError:
        return ""


@lru_cache(8)
def _context(authorities: str) -> Any:
    import ssl

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if authorities:
        context.load_verify_locations(cadata=authorities)
    return context


KINDS = {"web": clients.Kind(web, 500), "session": clients.Kind(web), "job": clients.Kind(web)}
