"""Connecting to a Dask cluster, or starting a local one, and handing it the traces."""

import argparse
import contextlib
import importlib
import itertools
import sys
import tempfile
import time
from concurrent.futures import CancelledError
from typing import Any, Iterator

from . import worker
from .results import Results
from .status import UNFINISHED, USAGE, Failure, say
from .traces import Stamp, stamp_of
from .worker import Crash, Job, analyse, program_of, version_of

RETRIES, TASKS_PER_THREAD, RECOUNT_SECONDS = 2, 4, 2
LOOPBACK = "127.0.0.1"


def dask() -> Any:
    """Imported late, so that --help and a finished run need neither Dask nor its start-up time."""
    try:
        return importlib.import_module("distributed")
    except ImportError as error:
        raise Failure(USAGE, f"{error}; install python3-distributed") from None


def end_children() -> None:
    """Or a local cluster would wait for the traces in hand before it closes."""
    psutil = importlib.import_module("psutil")
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            child.terminate()


@contextlib.contextmanager
def local_cluster(jobs: int) -> Iterator[Any]:
    """A cluster in this process that nobody else can use.

    Whoever connects to Dask can run code, and loopback is open to all users of a machine. So both
    ends must show a TLS certificate that is made for this run. Dask also starts HTTP servers, which
    have no authentication and cannot be turned off: they get no routes, and are stopped at once.
    """
    try:
        security = dask().Security.temporary()
    except ImportError:
        raise Failure(USAGE, "a local cluster needs python3-cryptography for its key") from None
    for role in ("scheduler", "worker"):
        importlib.import_module("dask").config.set({f"distributed.{role}.http.routes": []})
    with tempfile.TemporaryDirectory() as folder, dask().LocalCluster(
            n_workers=1, threads_per_worker=jobs, processes=False, memory_limit=0,
            protocol="tls://", security=security, host=LOOPBACK, scheduler_port=0,
            dashboard_address=f"{LOOPBACK}:0", worker_dashboard_address=f"{LOOPBACK}:0",
            local_directory=folder, scheduler_kwargs={"dashboard": False},
    ) as cluster:
        async def stop_http_servers() -> None:
            for node in (cluster.scheduler, *cluster.workers.values()):
                node.http_server.stop()

        cluster.sync(stop_http_servers)
        yield cluster


def client_security(arguments: argparse.Namespace) -> Any:
    """The credentials of the --tls options. Without them, Dask takes those of its configuration."""
    if not arguments.tls_cert:
        return None
    security = dask().Security(require_encryption=True, tls_ca_file=arguments.tls_ca_file,
                               tls_client_cert=arguments.tls_cert, tls_client_key=arguments.tls_key)
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise Failure(USAGE, "--tls-ca-file, --tls-cert and --tls-key must be certificates and a "
                      f"matching key, in PEM: {error}") from None
    return security


@contextlib.contextmanager
def connect(arguments: argparse.Namespace) -> Iterator[Any]:
    """A client of the scheduler, or else of a local cluster."""
    dask()
    # Workers need not have this package installed.
    importlib.import_module("cloudpickle").register_pickle_by_value(worker)
    with contextlib.ExitStack() as stack:
        address = arguments.scheduler
        cluster = address or stack.enter_context(local_cluster(arguments.jobs))
        stack.callback(end_children)
        try:
            security = client_security(arguments)
            client = stack.enter_context(dask().Client(cluster, security=security))
        except (ValueError, RuntimeError) as error:
            raise Failure(USAGE, f"--scheduler {address}: {error}") from None
        except TypeError:  # Dask's answer to a tls:// address without credentials
            raise Failure(USAGE, f"--scheduler {address} needs --tls-ca-file, --tls-cert and "
                          "--tls-key") from None
        except OSError as error:
            raise Failure(UNFINISHED, f"cannot connect to {address}: {error}; check the address "
                          "and the --tls options") from None
        try:
            yield client
        except Exception as error:  # whichever call of Dask's was under way
            lost = isinstance(error, (CancelledError, dask().comm.CommClosedError))
            if client.status == "running" and not lost:
                raise
            raise Failure(UNFINISHED, "the scheduler was lost; run this again to resume") from None


def check_workers(client: Any, job: Job) -> None:
    """One that joins later is checked by traceLua itself, which refuses another's bundle."""
    if not client.nthreads():
        say("waiting for a worker")
        client.wait_for_workers(1)
    versions = client.run(lambda: version_of(program_of(job)), on_error="ignore")
    for address, version in sorted(versions.items()):
        if version != job.version:
            raise Failure(USAGE, f"the worker {address} has {version}, and this is {job.version}")


def take(future: Any, path: str, results: Results) -> None:
    error = future.exception()
    if isinstance(error, Crash):
        results.append_crash(path, error)
    elif isinstance(error, dask().KilledWorker):
        say(f"{path}: not done, since each worker that took it died")
    elif future.status == "error":
        raise Failure(UNFINISHED, f"{path}: {error}; run this again to resume")
    else:
        results.append(future.result())


def distribute(client: Any, job: Job, paths: list[str], results: Results) -> None:
    """Keeps a few tasks for each of the cluster's threads in flight, however many paths wait."""
    sent = client.submit(lambda: job, pure=False)  # sent once; Dask copies it between workers
    waiting, completed = iter(paths), dask().as_completed()
    flying: dict[str, tuple[str, Stamp]] = {}
    recount_at = time.monotonic()
    for done in range(len(paths)):
        if time.monotonic() >= recount_at:
            most = max(sum(client.nthreads().values()), 1) * TASKS_PER_THREAD
            recount_at = time.monotonic() + RECOUNT_SECONDS
        for path in itertools.islice(waiting, max(most - len(flying), 0)):
            stamp = stamp_of(path)  # taken first, so that a write during the analysis shows
            future = client.submit(analyse, sent, path, stamp is not None, pure=False,
                                   retries=RETRIES)
            flying[future.key] = path, stamp
            completed.add(future)
        future = next(completed)
        path, stamp = flying.pop(future.key)
        results.stamps.write([(path, stamp)])
        take(future, path, results)
        if sys.stderr.isatty():
            print(f"\r{done + 1} of {len(paths)} traces\x1b[K", end="", file=sys.stderr)
