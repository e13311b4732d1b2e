"""The sandbox's proxy does not flood the name server."""

import asyncio
import contextlib
import socket

import pytest

from guards import egress


@pytest.mark.parametrize(("seconds", "expected"), [(60, 2), (0, 21)])
async def test_an_address_is_kept_for_a_while_and_a_failure_is_not(tmp_path, monkeypatch, seconds, expected):
    asked, real = [], socket.getaddrinfo

    def fails_once(host, *more, **options):
        asked.append(host)
        if len(asked) == 1:
            raise socket.gaierror(socket.EAI_AGAIN, "Try again")
        return real("127.0.0.1", *more, **options)

    async def status():
        reader, writer = await asyncio.open_unix_connection(tmp_path / "socket")
        with contextlib.closing(writer):
            writer.write(f"CONNECT localhost:{port} HTTP/1.1\r\n\r\n".encode())
            return (await reader.read())[9:12]

    with contextlib.closing(await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0)) as server:
        port = server.sockets[0].getsockname()[1]
        monkeypatch.setattr(socket, "getaddrinfo", fails_once)
        monkeypatch.setattr(egress, "_ADDRESS_SECONDS", seconds)
        async with egress.Proxy(egress.Rules(indexes=frozenset({("localhost", port)}))).listening(tmp_path / "socket"):
            assert await status() == b"502"
            assert await asyncio.gather(*(status() for _ in range(20))) == [b"200"] * 20
    assert len(asked) == expected
