"""What a network needs to be trained: batches, starting points, calibration."""
