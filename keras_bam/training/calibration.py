"""Calibration, so that a score of 0.9 is right 9 times in 10; and each label's threshold.

One label a text gets temperature scaling (Guo et al., 2017), and several get Platt scaling.
"""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, logit, softmax

# The prior's spread on the log of the factor. Twenty held-out rows that happen to be
# all right would otherwise make every later answer certain.
_PRIOR_SPREAD = 0.3
_OFFSET_SPREAD = 0.5
_THRESHOLDS_TRIED = np.linspace(0.05, 0.5, 19)
_PRIOR_POSITIVES = 10
"""A label's F1 is drawn towards that of all labels, as if by so many more rows that have it."""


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


def fit_platt_scaling(
    probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the factor and the offset on each label's logit that best explain `targets`."""
    weights, spreads = weights / weights.mean(), np.array([_PRIOR_SPREAD, _OFFSET_SPREAD])

    def negative_log_likelihood(values: np.ndarray, logits: np.ndarray, truth: np.ndarray) -> float:
        scaled = np.exp(values[0]) * logits + values[1]
        losses = np.logaddexp(0, scaled) - truth * scaled
        return float(losses @ weights + ((values / spreads) ** 2).sum() / 2)

    fits = [
        minimize(negative_log_likelihood, [0, 0], columns, bounds=[(-3, 3)] * 2).x
        for columns in zip(_log_odds(probabilities).T, targets.T, strict=True)
    ]
    log_factors, offsets = np.transpose(fits)
    return np.exp(log_factors), offsets


def rescale_labels(
    probabilities: np.ndarray, factors: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Returns what `probabilities` become under each label's factor and offset."""
    return expit(factors * _log_odds(probabilities) + offsets)


def choose_thresholds(
    probabilities: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Returns a threshold on each label's calibrated probability, for micro-F1 and macro-F1 alike.

    The threshold that gives the best F1 is half of that F1 (Lipton et al., 2014). A few rows tell
    the best F1 far more surely than where it lies. Macro-F1 asks for half of each label's own,
    and micro-F1 for half of that of all labels, so the threshold is midway between the two.
    """
    weights = weights / weights.mean()
    positives = weights @ targets
    if not positives.any():
        return np.full(len(positives), _THRESHOLDS_TRIED[-1])
    right = np.array([weights @ (targets * (probabilities >= t)) for t in _THRESHOLDS_TRIED])
    sizes = np.array([weights @ (probabilities >= t) for t in _THRESHOLDS_TRIED]) + positives
    micro = (2 * right.sum(axis=1) / sizes.sum(axis=1)).max()
    own = ((2 * right + 2 * _PRIOR_POSITIVES * micro) / (sizes + 2 * _PRIOR_POSITIVES)).max(axis=0)
    return np.maximum((own + micro) / 4, _THRESHOLDS_TRIED[0])


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.astype(np.float64).clip(1e-30, 1 - 1e-7))


def _logits(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities.astype(np.float64), 1e-30))
