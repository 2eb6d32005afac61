"""A virtual robot on a pseudo-terminal or a loopback socket, with the wire's own delay."""

import os
import re
import select
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.khepera_serial.link import BITS_PER_BYTE

Answer = Callable[[str, float], str]  # a command and its time of arrival, to the reply
Serve = Callable[[Callable[[], bool]], None]  # serves until its argument returns True
_POLL = 0.05


class _Wire:
    def __init__(self, answer: Answer, baud: int) -> None:
        self._answer, self._byte_time = answer, BITS_PER_BYTE / baud
        self._partial = b""

    def carry(self, data: bytes, write: Callable[[bytes], object]) -> None:
        now = time.monotonic()
        *lines, partial = re.split(b"[\r\n]", self._partial + data)
        self._partial = partial[-200:]
        for line in lines:
            now += (len(line) + 1) * self._byte_time
            reply = self._answer(line.decode("ascii", "replace"), now).encode("latin-1")
            now += len(reply) * self._byte_time
            time.sleep(max(0, now - time.monotonic()))
            write(reply)


@contextmanager
def on_socket(answer: Answer, baud: int, port: int = 0) -> Iterator[tuple[str, Serve]]:
    """Open a socket, and yield its pyserial URL and the function that serves.

    Only this machine can connect.
    """
    with socket.create_server(("127.0.0.1", port)) as server:

        def serve(done: Callable[[], bool]) -> None:
            while not done():
                if select.select([server], [], [], _POLL)[0]:
                    with server.accept()[0] as client, suppress(ConnectionError):
                        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                        _serve_client(client, _Wire(answer, baud), done)

        yield f"socket://127.0.0.1:{server.getsockname()[1]}", serve


def _serve_client(client: socket.socket, wire: _Wire, done: Callable[[], bool]) -> None:
    while not done():
        if select.select([client], [], [], _POLL)[0]:
            if not (data := client.recv(4096)):
                return
            wire.carry(data, client.sendall)


@contextmanager
def on_terminal(answer: Answer, baud: int) -> Iterator[tuple[str, Serve]]:
    """Open a pseudo-terminal, and yield its name and the function that serves.

    At another baud rate, it babbles.
    """
    if sys.platform == "win32":
        raise InputError("Windows has no pseudo-terminals; use --socket")
    import termios
    import tty

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    wire = _Wire(answer, baud)

    def write(data: bytes) -> None:
        with suppress(BlockingIOError):  # nobody is reading
            os.write(ours, data)

    def serve(done: Callable[[], bool]) -> None:
        while not done():
            if select.select([ours], [], [], _POLL)[0]:
                data = os.read(ours, 4096)
                if termios.tcgetattr(theirs)[5] == getattr(termios, f"B{baud}"):
                    wire.carry(data, write)
                else:
                    write(b"\xf8\x80")

    try:
        yield os.ttyname(theirs), serve
    finally:
        os.close(ours)
        os.close(theirs)
