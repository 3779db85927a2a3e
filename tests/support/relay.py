"""A network in front of a server on loopback, which can fail."""

import socket
import threading
from collections import Counter
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.down = False
        self.lose_answer_to = None  # The next request that begins with these bytes.
        self.sent = 0
        self.requests = Counter()  # By HTTP method.
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._target)
                deaf = threading.Event()
                for work in (self._forward, self._answer):
                    threading.Thread(target=work, args=(client, server, deaf), daemon=True).start()

    def _forward(self, client, server, deaf):
        with suppress(OSError), server:
            while (data := client.recv(65536)) and not self.down:
                if self.lose_answer_to and data.startswith(self.lose_answer_to):
                    self.lose_answer_to = None
                    deaf.set()
                if b" HTTP/1.1\r\n" in data:
                    self.requests[data.split()[0].decode()] += 1
                self.sent += len(data)
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _answer(self, client, server, deaf):
        with suppress(OSError), client:
            while data := server.recv(65536):
                if deaf.is_set() and not data.startswith(b"HTTP/1.1 100"):
                    break
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)
