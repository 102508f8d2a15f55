"""What all other packages share: results, folding and the `Predictor` protocol."""
