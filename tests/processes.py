"""Runs code in a process of its own."""

import os
import subprocess
import sys


def python(code, *arguments, **environment):
    """Runs `code` in a new process, with nothing of this one's TensorFlow settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()[-3000:]
    return done.stdout.decode()
