"""The compiled integer kernels. Their source is in cython_src/."""
