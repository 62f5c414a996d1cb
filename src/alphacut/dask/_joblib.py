"""joblib's Dask backend, mended for clusters that lose workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib


@contextmanager
def joblib_on_cluster(patience: float) -> Iterator[None]:
    """Send joblib's tasks to the current cluster while the block runs."""
    with joblib.parallel_config("dask", wait_for_workers_timeout=patience) as config:
        backend = config["backend"]
        count, submit = backend.effective_n_jobs, backend.submit
        abort = backend.abort_everything

        def submit_and_tell(task: Any, callback: Callable[[Any], None]) -> Any:
            def tell(ended: Any) -> None:
                if ended.exception():
                    callback(ended.exception())

            # joblib is never told of a task that Dask gave up, and would wait for ever.
            future = submit(task, callback)
            future.add_done_callback(tell)
            return future

        def abort_and_release(ensure_ready: bool = True) -> None:
            # A task that is left behind could go on killing workers.
            left = list(backend.waiting_futures.futures)
            abort(ensure_ready)
            for future in left:
                future.release()

        backend.submit, backend.abort_everything = submit_and_tell, abort_and_release
        # With one thread out there, joblib would do the work here.
        backend.effective_n_jobs = lambda n_jobs: max(count(n_jobs), 2)
        yield
