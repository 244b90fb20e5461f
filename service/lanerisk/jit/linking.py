"""Machine code is made once, for each entry, with a private copy of the kernels that it calls.

numba would also make it for every kernel, at every level of calls, which takes a quarter of the time. An
entry would then run whichever copy the process had loaded first, and copies differ in how they round.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba import _dynfunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """The entry optimises all of its kernels together."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _EntryLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class EntryCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.targetctx.get_executable = _handle  # the context is this compilation's own copy
        return super().compile_extra(function)


def _handle(library: Any, description: Any, environment: Any) -> Any:
    """numba knows a compiled function by such an object. Python never calls a kernel's."""
    return _dynfunc.make_function(
        description.lookup_module(), description.qualname, "", 0, environment, (library,)
    )
