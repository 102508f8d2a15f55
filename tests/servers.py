"""Calls a test server, and waits for it."""

import contextlib
import http.client
import json
import time
from urllib.parse import urlsplit


def call_rest(url, body=None):
    """Posts `body`, or gets the URL if there is none. Returns the status and the JSON."""
    url = urlsplit(url)
    if not isinstance(body, bytes | None):
        body = json.dumps(body)
    with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
        connection.request("GET" if body is None else "POST", url.path, body)
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
