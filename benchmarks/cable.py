"""A TCP relay on loopback that can be unplugged, to cut one client off from the broker."""

import select
import socket
import threading
from contextlib import suppress


class Cable:
    """While `cut` is set, whatever either side sends is lost. Plugging it back in resets the connections."""

    def __init__(self, port: int) -> None:
        self.cut = threading.Event()
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target)) as far:
            damaged = False
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.cut.is_set() or not damaged:
                for end in select.select([near, far], [], [], 0.2)[0]:
                    if not (data := end.recv(65_536)):
                        return
                    damaged |= self.cut.is_set()
                    if not damaged:
                        (far if end is near else near).sendall(data)
