"""From layers to functional models over ids, with `keras.ops` alone."""
