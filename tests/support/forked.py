"""The command in a process of its own, without the second that its imports take.

The process is forked from one that has imported the server and done nothing else.
"""

import multiprocessing
import os
import sys

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    ["pytest", "alembic.command", "psycopg", "linetrail_cli.commands", "linetrail_server.app"]
)


class Forked:
    """Has what the tests use of a `subprocess.Popen`. `log` takes its standard error."""

    def __init__(self, arguments, log, env, cwd):
        arguments = list(map(str, arguments))
        self._process = _context.Process(target=_run, args=(arguments, log, env, cwd))
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def send_signal(self, number):
        if self._process.is_alive():
            os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self._process.exitcode


def _run(arguments, log, env, cwd):
    from linetrail_cli.main import main

    with log.open("wb") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = arguments
    main()
