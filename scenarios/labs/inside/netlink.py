"""Questions the kernel about the network that this thread is in."""

import socket
import struct
from collections.abc import Iterator

GETADDR, GETROUTE, GETQDISC = 22, 26, 38
REQUEST, DUMP = 0x1, 0x301
ERROR, DONE = 2, 3


def ask(kind: int, flags: int, body: bytes) -> list[bytes]:
    """The bodies of its answers. There are none if it refuses."""
    answers: list[bytes] = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        kernel.send(struct.pack("IHH8x", 16 + len(body), kind, flags) + body)
        while flags == DUMP or not answers:
            for message in records(kernel.recv(1 << 16), "I"):
                if struct.unpack_from("4xH", message)[0] in (ERROR, DONE):
                    return answers
                answers.append(message[16:])
    return answers


def attributes(data: bytes) -> dict[int, bytes]:
    return {struct.unpack_from("2xH", record)[0]: record[4:] for record in records(data)}


def records(data: bytes, length_format: str = "H") -> Iterator[bytes]:
    """Messages, attributes and next hops all start with their length, and are padded to 4 bytes."""
    at = 0
    while at < len(data):
        (length,) = struct.unpack_from(length_format, data, at)
        yield data[at : at + length]
        at += (length + 3) & ~3
