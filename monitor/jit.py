"""How this project's numba kernels are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, cast

import numba
from numba.core import event


def kernel[Function: Callable[..., Any]](function: Function, *, fastmath: set[str] | bool = False) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk where that is possible."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # a read-only install with no writable cache compiles at each start
        compiled.enable_caching()
    return cast(Function, compiled)


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that may add in any order, and so many terms at once. Its rounding depends on the processor."""
    return kernel(function, fastmath={"reassoc"})


def callback(function: Callable[..., Any], signature: str) -> Any:
    """Compile now, as a C function whose `address` a library can call."""
    try:
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)
    except RuntimeError:  # as above
        return numba.cfunc(signature, error_model="numpy")(function)


def on_first_compile(action: Callable[[], None]) -> AbstractContextManager[object]:
    """Call `action` before the first kernel in this block that is not found on disk."""
    waiting = [action]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[object], event.install_listener("numba:compile", Listener()))
