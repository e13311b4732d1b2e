"""Runs inside the sandbox: `forwarder.py PORT SOCKET COMMAND...` joins a loopback port to the proxy's socket."""

import contextlib
import os
import socket
import sys
import threading


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(chunk)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _join(client: socket.socket, path: str) -> None:
    with contextlib.suppress(OSError), client, socket.socket(socket.AF_UNIX) as proxy:
        proxy.connect(path)
        threading.Thread(target=_pump, args=(client, proxy), daemon=True).start()
        _pump(proxy, client)


def main(port: str, path: str, *command: str) -> None:
    listener = socket.create_server(("127.0.0.1", int(port)), backlog=512)
    if child := os.fork():
        threading.Thread(target=_serve, args=(listener, path), daemon=True).start()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os._exit(code if code >= 0 else 128 - code)
    os.execvp(command[0], command)


def _serve(listener: socket.socket, path: str) -> None:
    while True:
        threading.Thread(target=_join, args=(listener.accept()[0], path), daemon=True).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
