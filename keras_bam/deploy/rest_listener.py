"""Takes HTTP requests for a back end, and finishes them when it is stopped.

Waitress stops accepting when stalled connections fill its limit, and drops unsent answers when it
stops. So this module runs waitress's loop itself, and looks after the connections between turns.
"""

import logging
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import waitress
from waitress import wasyncore
from waitress.channel import HTTPChannel

from keras_bam.deploy import messages, rest
from keras_bam.deploy.backend import Backend

_MOST_CONNECTIONS = 512
_MOST_IDLE = 256
_WAITING_THREADS = 32
_READER_PRIORITY_SECONDS = 30


class RestListener:
    """Listens from the moment that it is made.

    Args:
        backend: What answers.
        host: The address to listen on. An IPv6 address is in brackets.
        port: The port, or 0 for a free one.
        workers: How many predictions may run at once.
        timeout: The seconds after which a request gets 504.
    """

    def __init__(
        self, backend: Backend, host: str, port: int, workers: int, timeout: float
    ) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listening = socket.create_server((host.strip("[]"), port), family=family)
        except OSError:
            reason = f"{host}:{port} is taken or cannot be used. Choose another `rest_port=`."
            raise OSError(reason) from None
        self.port: int = listening.getsockname()[1]
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of each wait.
        self._workers = ThreadPoolExecutor(workers)
        self._sockets: dict[int, Any] = {}
        self._server = waitress.create_server(
            rest.Application(backend, self._workers, timeout),
            self._sockets,
            sockets=[listening],
            threads=workers + _WAITING_THREADS,
            connection_limit=_MOST_CONNECTIONS,
            max_request_body_size=messages.MAX_REQUEST_BYTES,
            outbuf_high_watermark=sys.maxsize,  # No thread waits for a slow reader.
        )
        self._is_accepting = self._is_open = True
        # Only this thread may touch the sockets.
        self._loop = threading.Thread(target=self._run)
        self._loop.start()

    def stop_accepting(self, stall_seconds: float) -> None:
        """Refuses new connections.

        An upload gets `stall_seconds` to end. An answer is sent for as long as its reader does
        not pause for that long.
        """
        self._stall_seconds = stall_seconds
        self._is_accepting = False
        self._server.pull_trigger()

    def wait(self) -> None:
        """Returns when each accepted request has been answered or has stalled."""
        while self._loop.is_alive():  # An interrupted `join` marks the thread as ended.
            time.sleep(0.01)

    def close(self) -> None:
        """Drops the connections that remain."""
        self._is_accepting = self._is_open = False
        self._loop.join()
        self._server.task_dispatcher.set_thread_count(0)
        self._workers.shutdown(wait=False, cancel_futures=True)
        wasyncore.close_all(self._sockets)

    def _run(self) -> None:
        while self._is_accepting:
            self._turn(1)
            self._make_room()
        self._close_port()
        began = time.time()
        while self._is_open and self._connections():
            self._turn(0.05)
            for connection in self._connections():
                self._wind_down(connection, began)

    def _turn(self, seconds: float) -> None:
        wasyncore.loop(seconds, use_poll=True, map=self._sockets, count=1)

    def _connections(self) -> list[HTTPChannel]:
        return list(self._server.active_channels.values())

    def _make_room(self) -> None:
        """Closes the longest silent connection, if too many are not waiting for the model."""

        def priority(connection: HTTPChannel) -> float:
            if connection.total_outbufs_len:
                return connection.last_activity + _READER_PRIORITY_SECONDS
            return connection.last_activity

        idle = [connection for connection in self._connections() if not connection.requests]
        if len(idle) > _MOST_IDLE:
            min(idle, key=priority).handle_close()

    def _close_port(self) -> None:
        # The system has already accepted the connections in its queue, so they are served too.
        for _ in range(_MOST_CONNECTIONS):
            before = len(self._sockets)
            self._server.handle_accept()
            if len(self._sockets) == before:
                break
        wasyncore.dispatcher.close(self._server)  # The server's own `close` also stops the loop.

    def _wind_down(self, connection: HTTPChannel, began: float) -> None:
        """Closes a connection that has no request left to finish."""
        if last_request := connection.requests[-1:]:
            last_request[0].headers["CONNECTION"] = "close"  # The answer tells the caller so.
            return
        if connection.total_outbufs_len:
            is_over = time.time() > max(began, connection.last_activity) + self._stall_seconds
        else:
            is_over = connection.request is None or time.time() > began + self._stall_seconds
        if is_over:
            connection.handle_close()
