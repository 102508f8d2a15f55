"""BDPT's accuracy: through `fit`, or, for many seeds, with the same network on JAX and a GPU."""
