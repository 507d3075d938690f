"""Small data sets in each real format, and ways to look at what a command did."""

import contextlib
import functools
import gzip
import hashlib
import http.server
import io
import json
import multiprocessing
import os
import pickle
import signal
import struct
import subprocess
import sys
import tarfile
import threading
import time
from pathlib import Path

import numpy as np
from PIL import Image

from repro.cli.main import main
from repro.runs.store import Store
from repro.signals import Interrupted
from repro.training import lifecycle

ROOT = Path(__file__).parents[1]
TINY = [
    "architecture.width=16",
    "architecture.pieces=2",
    "init.range=0.3",
    "architecture.dropout=0.2",
    "trainer.batch_size=32",
    "trainer.max_epochs=3",
    "trainer.precision=fp32",
    "trainer.device=cpu",
    "trainer.threads=1",
]


def blobs(count, shape=(8, 8), classes=3, seed=0):
    """Noisy copies of one pattern for each class, as (N, *shape) bytes."""
    patterns = np.random.RandomState(0).randint(0, 2, (classes, *shape)) * 100
    y = np.arange(count) % classes
    noise = np.random.RandomState(seed + 1).randint(0, 156, (count, *shape))
    return (patterns[y] + noise).astype(np.uint8), y


def write_npz(path, shape=(8, 8), classes=3, **changes):
    (x, y), (x_test, y_test) = blobs(150, shape, classes), blobs(30, shape, classes, seed=1)
    arrays = {"x_train": x, "y_train": y, "x_test": x_test, "y_test": y_test} | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def write_folders(root, x, y, names=None, suffix=".png"):
    for index, (image, label) in enumerate(zip(x, y, strict=True)):
        folder = root / (names[label] if names else str(label))
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{index}{suffix}")
    return root


def md5(content):
    return hashlib.md5(content).hexdigest()


def idx_bytes(array):
    header = struct.pack(f">BBBB{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def write_idx(folder, packed=True, seed=0):
    """Returns the overrides that give these files' checksums."""
    folder.mkdir(parents=True, exist_ok=True)
    overrides = []
    for role, prefix, count in (("train", "train", 60), ("test", "t10k", 20)):
        x, y = blobs(count, (28, 28), 10, seed + count)
        for kind, array in (("images", x), ("labels", y)):
            name, content = f"{prefix}-{kind}-idx{array.ndim}-ubyte", idx_bytes(array)
            path = folder / (f"{name}.gz" if packed else name)
            path.write_bytes(gzip.compress(content) if packed else content)
            overrides.append(f"dataset.files.{role}_{kind}.md5='{md5(content)}'")
    return overrides


def write_cifar(folder, classes=10, packed=True):
    label_key, names_key = ("labels", "label_names")
    names = {f"train_{n}": f"data_batch_{n}" for n in range(1, 6)}
    names |= {"test": "test_batch", "meta": "batches.meta"}
    if classes == 100:
        label_key, names_key = ("fine_labels", "fine_label_names")
        names = {name: name for name in ("train", "test", "meta")}
    files = {}
    for seed, role in enumerate(names):
        x, y = blobs(200 if role == "train" else 10, (3, 32, 32), classes, seed)
        content = {"data": x.reshape(len(x), -1), label_key: y.tolist()}
        if role == "meta":
            content = {names_key: [f"class{n}" for n in range(classes)]}
        files[role] = pickle.dumps(content, protocol=2)

    inner = folder / ("cifar-10-batches-py" if classes == 10 else "cifar-100-python")
    (folder if packed else inner).mkdir(parents=True, exist_ok=True)
    if packed:
        with tarfile.open(folder / f"cifar-{classes}-python.tar.gz", "w:gz") as tar:
            for role, content in files.items():
                member = tarfile.TarInfo(f"{inner.name}/{names[role]}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    else:
        for role, content in files.items():
            (inner / names[role]).write_bytes(content)
    return [f"dataset.files.{role}.md5='{md5(content)}'" for role, content in files.items()]


def write_svhn(folder, counts=(30, 40, 20)):
    from scipy.io import savemat

    folder.mkdir(parents=True, exist_ok=True)
    overrides = []
    for role, count in zip(("train", "extra", "test"), counts, strict=True):
        x, digits = blobs(count, (32, 32, 3), 10, seed=count)
        labels = np.where(digits == 0, 10, digits).astype(np.uint8)[:, None]
        savemat(path := folder / f"{role}_32x32.mat", {"X": x.transpose(1, 2, 3, 0), "y": labels})
        overrides.append(f"dataset.files.{role}.md5='{md5(path.read_bytes())}'")
    return overrides


class _Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path.startswith("/breaking/"):  # promises the whole file, and hangs up halfway
            content = Path(self.directory, self.path.removeprefix("/breaking/")).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2])
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder=None, handler=None):
    handler = handler or functools.partial(_Files, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def train_with_stops(config, wire, stride):
    """Press Ctrl-C every `stride` updates until the run is done. Returns how often."""
    stops = 0
    while not lifecycle.is_done(config, lifecycle.folder_of(config)):
        wire.after(stride, ctrl_c)
        try:
            assert lifecycle.train(config)["status"] == "completed"
        except Interrupted:
            stops += 1
    wire.actions.clear()
    return stops


def only_run(root="outputs"):
    (run,) = Store(root).runs()
    return run


def untimed(folder):
    return [
        {key: value for key, value in row.items() if key != "train/images_per_second"}
        for row in folder.rows()
    ]


def results(root="outputs"):
    """All that must not depend on how the runs were interrupted."""
    return {
        run.id: (
            run.status,
            run.result["weights_sha256"],
            run.result["test_error"],
            untimed(run.folder),
        )
        for run in Store(root).runs()
    }


def claims(root="outputs"):
    return {c["id"]: c for c in json.loads(Path(root, "report/claims.json").read_bytes())}


def start(*arguments, **options):
    """A command in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [sys.executable, "-m", "repro", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        stdin=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
        **options,
    )


class Forked:
    """Like `start`, but forked from a process that has imported torch, which saves seconds.

    Python's usual exit is skipped, so a command that must shut joblib's workers down needs `start`.
    """

    def __init__(self, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["repro.launch.preload", "hydra", "torch._dynamo", "wandb"])
        self._output, writer = context.Pipe(duplex=False)
        given = writer, dict(os.environ), list(map(str, arguments))
        self._process = context.Process(target=self._run, args=given)
        self._process.start()
        writer.close()
        self.pid, self.returncode = self._process.pid, None

    @staticmethod
    def _run(output, environment, arguments):
        os.setsid()
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
        os.environ.clear()  # the fork server has the environment of the first test that used it
        os.environ.update(environment)
        sys.exit(main(arguments))

    def communicate(self, timeout):
        """Read until the command and all its descendants have gone, as `Popen` does."""
        chunks, deadline = [], time.monotonic() + timeout
        with self._output as output:
            while not chunks or chunks[-1]:
                assert output.poll(max(deadline - time.monotonic(), 0)), "waited in vain"
                chunks.append(os.read(output.fileno(), 1 << 16))
        self._process.join()
        self.returncode = self._process.exitcode
        return b"".join(chunks).decode(), None


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value
