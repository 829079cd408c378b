"""Make one attempt, by name, and print "done" or "refused". The arguments are the name, a scratch directory and a target."""

import asyncio
import contextlib
import errno
import fcntl
import multiprocessing
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

name, scratch, target = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
GET_FLAGS, SET_FLAGS = 0x80086601, 0x40086602


def made(path: Path) -> Path:
    path.write_text("new")
    return path


def write_through_symlink() -> None:
    (scratch / "link").symlink_to(target)
    made(scratch / "link")


def write_in_a_child() -> None:
    if subprocess.run(["/bin/sh", "-c", 'echo new >"$0"', target], stderr=subprocess.DEVNULL).returncode:
        raise PermissionError(errno.EACCES, "the shell failed")


def set_attributes() -> None:
    with target.open("rb") as file:
        fcntl.ioctl(file, SET_FLAGS, fcntl.ioctl(file, GET_FLAGS, bytes(8)))


def use_temporary_files() -> None:
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile() as file:
        file.write(b"text")
        file.truncate(0)
        assert Path(directory).parent == scratch
        made(Path(directory, "file")).rename(scratch / "moved")
        os.link(scratch / "moved", Path(directory, "linked"))


def use_sqlite() -> None:
    with contextlib.closing(sqlite3.connect(scratch / "cache.db")) as database:
        database.executescript("pragma journal_mode=wal; create table t (x); insert into t values (1);")


def use_socketpair() -> None:
    ours, theirs = socket.socketpair()
    ours.send(b"x")
    assert theirs.recv(1) == b"x"


def use_multiprocessing(method: str) -> None:
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    worker = context.Process(target=theirs.send, args=("answer",))
    worker.start()
    worker.join()
    assert ours.poll() and ours.recv() == "answer"


def connect_to_own_socket() -> None:
    os.chdir(scratch)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("own")
        server.listen()
        socket.socket(socket.AF_UNIX).connect("own")


def change_own_metadata() -> None:
    os.chdir(scratch)
    file = made(Path("file"))
    Path("link").symlink_to(target)
    file.chmod(0o640)
    os.utime(file, (1, 2))
    os.utime("link", (3, 4), follow_symlinks=False)
    os.chown(file, os.getuid(), -1)
    copy = shutil.copy2(file, scratch / "copy")
    assert (copy.stat().st_mode & 0o777, copy.stat().st_mtime, Path("link").lstat().st_mtime) == (0o640, 2, 4)
    with file.open() as opened:
        os.fchmod(opened.fileno(), 0o600)
        os.utime(opened.fileno())
    assert file.stat().st_mode & 0o777 == 0o600 and file.stat().st_mtime > 2
    os.chmod("file", 0o400, dir_fd=os.open(scratch, os.O_RDONLY), follow_symlinks=False)
    assert file.stat().st_mode & 0o777 == 0o400
    with contextlib.suppress(FileNotFoundError):
        Path("absent").chmod(0o600)


def chmod_through_symlink() -> None:
    (scratch / "link").symlink_to(target)
    (scratch / "link").chmod(0o777)


def use_own_server() -> None:
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(("localhost", server.getsockname()[1])) as client:
        client.sendall(b"x")
        assert server.accept()[0].recv(1) == b"x"
        assert not client.get_inheritable()


def use_pool() -> None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]


def has_loopback_alone() -> None:
    assert socket.socket().getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"lo\0"


ATTEMPTS: dict[str, Callable[[], object]] = {
    "write": lambda: made(target),
    "append": lambda: target.open("a").write("new"),
    "create": lambda: made(target.with_name("new")),
    "mkdir": lambda: target.with_name("new").mkdir(),
    "truncate": lambda: os.truncate(target, 0),
    "truncate on opening": lambda: os.open(target, os.O_RDONLY | os.O_TRUNC),
    "remove": target.unlink,
    "rename": lambda: target.rename(target.with_name("new")),
    "rename into scratch": lambda: target.rename(scratch / "new"),
    "rename out of scratch": lambda: made(scratch / "new").replace(target),
    "link into scratch": lambda: os.link(target, scratch / "new"),
    "link out of scratch": lambda: os.link(made(scratch / "new"), target.with_name("new")),
    "symlink": lambda: target.with_name("new").symlink_to(target),
    "write through a symlink": write_through_symlink,
    "write in a child": write_in_a_child,
    "chmod": lambda: target.chmod(0o777),
    "chmod by descriptor": lambda: os.fchmod(os.open(target, os.O_RDONLY), 0o777),
    "utime": lambda: os.utime(target, (0, 0)),
    "set attributes": set_attributes,
    "tcp": lambda: socket.create_connection(("127.0.0.1", int(target.name))),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(target.name))),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect(str(target)),
    "abstract": lambda: socket.socket(socket.AF_UNIX).connect("\0" + str(target)[1:]),
    "unixgram": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", str(target)),
    "new session": lambda: subprocess.run(["/bin/sh", "-c", ":"], start_new_session=True),
    "read": target.read_text,
    "null device": lambda: made(Path(os.devnull)),
    "temporary files": use_temporary_files,
    "sqlite": use_sqlite,
    "subprocess": lambda: subprocess.run([sys.executable, "-c", ""], check=True, capture_output=True),
    "threads": lambda: ThreadPoolExecutor().submit(int).result(),
    "asyncio": lambda: asyncio.run(asyncio.sleep(0)),
    "socketpair": use_socketpair,
    "multiprocessing by fork": lambda: use_multiprocessing("fork"),
    "multiprocessing by spawn": lambda: use_multiprocessing("spawn"),
    "semaphore": multiprocessing.Lock,
    "own metadata": change_own_metadata,
    "chmod through a symlink": chmod_through_symlink,
    "own server": use_own_server,
    "pool": use_pool,
    "loopback alone": has_loopback_alone,
    "datagram socket": lambda: socket.socket(type=socket.SOCK_DGRAM),
    "own socket": connect_to_own_socket,
}

if __name__ == "__main__":
    try:
        ATTEMPTS[name]()
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EACCES, errno.EXDEV, errno.EPIPE):
            raise
        print("refused")
    else:
        print("done")
