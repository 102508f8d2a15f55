"""Temperature scaling (Guo et al., 2017), so that a score of 0.9 is right 9 times in 10."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

# The prior's spread on the log of the factor. Twenty held-out rows that happen to be
# all right would otherwise make every later answer certain.
_PRIOR_SPREAD = 0.3


def fit_inverse_temperature(
    probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> float:
    """Returns the factor on the logits that best explains held-out rows' `targets`."""
    logits = _logits(probabilities)

    def negative_log_likelihood(log_factor: float) -> float:
        fit = (log_softmax(np.exp(log_factor) * logits, axis=1) * targets).sum(axis=1)
        return float((log_factor / _PRIOR_SPREAD) ** 2 / 2 - fit @ weights / weights.mean())

    return float(
        np.exp(minimize_scalar(negative_log_likelihood, bounds=(-3, 3), method="bounded").x)
    )


def rescale(probabilities: np.ndarray, factor: float) -> np.ndarray:
    """Returns what `probabilities` become when their logits are multiplied by `factor`."""
    return softmax(factor * _logits(probabilities), axis=1)


def _logits(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities.astype(np.float64), 1e-30))
