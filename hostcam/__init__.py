"""See what the model on an edge-AI camera board puts out, and whether it is right.

The public names are those of `hostcam.api`. They load on first use, so that the command line can
open its port before NumPy has loaded.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from hostcam.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Python also asks this for a submodule that is not yet imported.
        could_be_public = name in ("open", "compare", "__all__") or name[:1].isupper()
        if could_be_public and name in ("__all__", *__dir__()):
            return getattr(_importlib.import_module("hostcam.api"), name)
        raise AttributeError(f"module 'hostcam' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return _importlib.import_module("hostcam.api").__all__
