"""Loads the C++ library as `native`, so that its Arrow and a pyarrow's never share a symbol."""

import ctypes
import os
import sys

# Binding deeply does not go well with a preloaded allocator, so it is kept for where it is needed:
# after a pyarrow that was loaded with RTLD_GLOBAL. src/base/module.cc does the same.
_is_arrow_global = hasattr(ctypes.CDLL(None), "_ZN5arrow12GetBuildInfoEv")
_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_LOCAL | (os.RTLD_DEEPBIND if _is_arrow_global else 0))
try:
    import caulk._native as native
finally:
    sys.setdlopenflags(_flags)

__all__ = ["native"]
