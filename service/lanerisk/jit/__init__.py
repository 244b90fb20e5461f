"""Compiling with numba, its cache, SIMD and small linear algebra. All use of numba's internals is here."""
