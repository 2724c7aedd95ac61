"""Fanning work out through joblib, with a progress bar."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
from rich import progress
from rich.console import Console
from threadpoolctl import threadpool_limits

from monitor.errors import SleepgaugeError
from monitor.outputs.terminal import cursor_shown_while_suspended
from monitor.outputs.text import printable
from monitor.places import cache_folder
from training.work.cache import LIMIT_GIGABYTES, Cache

_MEMORY_BUDGET_BYTES = 6 * 2**30  # large tasks run only as many at once as fit in this
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Runs tasks on threads (the kernels release the GIL), or on a Dask cluster."""

    cache: Cache
    jobs: int = 1
    on_cluster: bool = False
    console: Console | None = None
    stage: str = ""

    def during(self, stage: str) -> Workers:
        return replace(self, stage=stage)

    def say(self, message: str) -> None:
        if self.console:
            self.console.print(printable(message), markup=False, highlight=False, emoji=False, soft_wrap=True)

    def run[Result](self, title: str, tasks: Sequence[Callable[[], Result]], *, bytes_each: int = 1) -> list[Result]:
        """The results, in order."""
        if not tasks:
            return []
        jobs = max(1, min(self.jobs, _MEMORY_BUDGET_BYTES // bytes_each))
        wrapper = _remote if self.on_cluster else _local
        with joblib.parallel_config("dask" if self.on_cluster else "threading"):
            parallel = joblib.Parallel(-1 if self.on_cluster else jobs, return_as="generator")
            return list(self.track(title, parallel(joblib.delayed(wrapper)(task) for task in tasks), len(tasks)))

    def track[Result](self, title: str, results: Iterable[Result], count: int) -> Iterator[Result]:
        """Pass `count` results through, with a progress bar that shows the time left."""
        title = f"{self.stage}{title}"
        if self.console is None or not self.console.is_terminal:
            self.say(f"{title}: {count} to do")
            yield from results
            return
        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
        )
        bar = progress.Progress(*columns, console=self.console, transient=True, refresh_per_second=2)
        with bar, cursor_shown_while_suspended(self.console):
            yield from bar.track(results, total=count, description=title)


def _local[Result](task: Callable[[], Result]) -> Result:
    return task()


def _remote[Result](task: Callable[[], Result]) -> Result:
    threadpool_limits(1)
    return task()


@contextmanager
def open_workers(
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: Path | None = None,
    console: Console | None = None,
    cache_gigabytes: float = LIMIT_GIGABYTES,
) -> Iterator[Workers]:
    """Workers on every core, or on `jobs` of them. BLAS gets one thread, so results never depend on `jobs`.

    Afterwards the cache is pruned to `cache_gigabytes`.
    """
    import scipy.linalg  # noqa: F401 (loads SciPy's own BLAS, so that the limit reaches it)

    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if scheduler:
            try:
                import distributed

                stack.enter_context(distributed.Client(scheduler, timeout=_CONNECT_SECONDS))
            except ImportError:
                raise SleepgaugeError('--scheduler needs Dask. In a clone, run: pip install ".[dask]"') from None
            except OSError, ValueError:
                raise SleepgaugeError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
        folder = (cache or cache_folder()).absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.callback(Cache(folder).prune, 1e9 * cache_gigabytes)
        yield Workers(Cache(folder), jobs or joblib.cpu_count(), bool(scheduler), console)
