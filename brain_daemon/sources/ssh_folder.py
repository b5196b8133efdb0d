"""The folder that a bot logs in, on a server. That needs a POSIX shell, and nothing installed."""

import os
import posixpath
import select
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from shlex import quote

from brain_daemon.core.errors import UnavailableError, UnreadableError
from brain_daemon.core.words import one_line
from brain_daemon.sources.log_folder import LogFile

# ssh takes the first value that it is given, so the owner's own options come before these.
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "RemoteCommand=none",
)
_SILENCE_SECONDS = 60
_NAP_SECONDS = 0.1
_NOT_GZIP = 3
_GREETING = """
export LC_ALL=C
if stat -c %i / >/dev/null 2>&1
then about() { stat -L -c '%i %s %Y %y/%n' "$@" 2>/dev/null; }
else about() { stat -L -f '%i %z %m %Fm/%N' "$@" 2>/dev/null; }
fi
about / && command -v cksum
"""


class UnreachableError(UnavailableError):
    pass


class _Session:
    """One shell, kept open: a new connection for each look would take a second."""

    def __init__(self, host: str, options: Sequence[str]) -> None:
        self._host = host
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - closed in `close`
        ours = [word for option in _OPTIONS for word in ("-o", option)]
        try:
            self._ssh = subprocess.Popen(
                ["ssh", *options, *ours, "-T", "--", host, "sh"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
            )
        except OSError as error:
            self._complaints.close()
            raise UnreachableError(f"ssh cannot be started: {error.strerror}") from error

    def run(self, script: str) -> tuple[bytes, int]:
        """Its output and exit status. A random word ends them, which no log can hold."""
        assert self._ssh.stdin and self._ssh.stdout  # noqa: PT018
        word, output = os.urandom(16).hex(), bytearray()
        with suppress(OSError, ValueError):
            self._ssh.stdin.write(os.fsencode(f"{{ {script}\n}} </dev/null; echo {word} $?\n"))
            self._ssh.stdin.flush()
            while select.select([self._ssh.stdout], [], [], _SILENCE_SECONDS)[0]:
                output += (data := os.read(self._ssh.stdout.fileno(), 1 << 20))
                end = output.rfind(word.encode(), -len(word) - 6)
                if end >= 0 and output.endswith(b"\n"):
                    return bytes(output[:end]), int(output[end + len(word) :])
                if not data:
                    break
        raise UnreachableError(f"{self._host} is unreachable: {self._last_words()}")

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._ssh.wait(1)
        with suppress(OSError, ValueError):
            size = self._complaints.seek(0, os.SEEK_END)
            self._complaints.seek(max(0, size - 1000))
            if said := self._complaints.read().decode(errors="replace").strip():
                return one_line(said.splitlines()[-1])
        return "the connection was lost"

    def close(self) -> None:
        self._ssh.kill()
        self._ssh.wait()
        for stream in (self._ssh.stdin, self._ssh.stdout, self._complaints):
            with suppress(OSError):
                assert stream
                stream.close()


class SshFolder:
    def __init__(self, host: str, folder: str, options: Sequence[str]) -> None:
        self._host, self._options = host, options
        # With ./ in front, no name can pass for an option.
        self._prefix = posixpath.join(".", folder, "")
        self._session: _Session | None = None
        self._turn = threading.Lock()
        self._is_closed = False

    def listing(self, *patterns: str) -> list[LogFile]:
        globs = ("*".join(map(quote, (self._prefix + p).split("*"))) for p in patterns)
        folder = quote(self._prefix)
        script = (
            f"set --; for f in {' '.join(globs)}; "
            'do [ -f "$f" ] && set -- "$@" "$f"; done; [ $# = 0 ] || about "$@"; '
            f"[ ! -d {folder} ] || ls {folder} >/dev/null"
        )
        files = {}
        for line in os.fsdecode(self._run(script, "")).split("\n"):
            signature, _, path = line.partition("/")
            with suppress(ValueError):  # The rest of a name that has a newline in it.
                inode, size, modified = map(int, signature.split()[:3])
                name = path.removeprefix(self._prefix)
                files[name] = LogFile(name, inode, size, modified, signature)
        return sorted(files.values())

    def read(self, name: str, offset: int, size: int) -> bytes:
        return self._reading(name, f"tail -c +{offset + 1}", f"| head -c {size}")

    def cksum(self, name: str, length: int) -> int:
        return int(self._reading(name, f"head -c {length}", "| cksum").split()[0])

    def append(self, name: str, data: bytes) -> None:
        self._run(f"printf %s {quote(data.decode())} >> {quote(self._prefix + name)}", name)

    def wait(self, name: str, signature: str, seconds: float) -> None:
        self._run(
            f"n={round(seconds / _NAP_SECONDS)}; while [ $n -gt 0 ]; do "
            f"sleep {_NAP_SECONDS} 2>/dev/null || {{ sleep 1; n=0; }}; n=$((n - 1)); "
            f"s=$(about {quote(self._prefix + name)}); "
            f'[ "${{s%%/*}}" = {quote(signature)} ] || n=0; done',
            name,
        )

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()

    def _hang_up(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _reading(self, name: str, command: str, then: str) -> bytes:
        """A pipe hides the failure of its first command, so that is looked for beforehand."""
        path = quote(self._prefix + name)
        if not name.endswith(".gz"):
            return self._run(f"[ -r {path} ] && {command} {path} {then}", name)
        is_whole = f"{{ gzip -t {path} || (exit {_NOT_GZIP}); }}"
        return self._run(f"[ -r {path} ] && {is_whole} && gzip -dc {path} | {command} {then}", name)

    def _run(self, script: str, name: str) -> bytes:
        with self._turn:
            try:
                output, status = (self._session or self._connect()).run(script)
            except UnreachableError:
                self._hang_up()
                raise
        place = f"{self._host}:{self._prefix.removeprefix('./')}{name}"
        if status == _NOT_GZIP:
            raise UnreadableError(f"{place} is not a whole gzip file")
        if status:
            raise UnavailableError(f"{place}: it is missing, or permission is denied")
        return output

    def _connect(self) -> _Session:
        if self._is_closed:
            raise UnreachableError(f"the connection to {self._host} was closed")
        self._session = session = _Session(self._host, self._options)
        # Its output is dropped, along with whatever the login printed.
        if session.run(_GREETING)[1]:
            raise UnreachableError(f"{self._host} lacks `stat` or `cksum`")
        return session
