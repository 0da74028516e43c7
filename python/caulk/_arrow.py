"""pyarrow is optional: only what takes or gives Arrow data needs it."""

from typing import Any


def pyarrow(purpose: str) -> Any:
    try:
        import pyarrow
    except ModuleNotFoundError as error:
        if error.name != "pyarrow":
            raise
        message = f"{purpose} needs pyarrow: pip install 'pyarrow>=17'"
        raise ModuleNotFoundError(message, name="pyarrow") from None
    return pyarrow
