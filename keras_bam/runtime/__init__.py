"""A saved BAM that answers without TensorFlow: its file, its engine and its methods."""
