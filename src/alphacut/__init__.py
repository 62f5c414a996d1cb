"""Learning from imprecise labels: sets, degrees, raters, intervals and rankings."""

import lazy_loader

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must not hide Python's own io.
__all__ = [name for name in _names if name not in ("dask", "io", "torch")]


def __dir__() -> list[str]:
    # The extras load when they are named, but listing the package must not need them.
    return [*__all__, "io"]
