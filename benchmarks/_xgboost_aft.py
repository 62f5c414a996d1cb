"""XGBoost's accelerated failure time model, run by the peer's own interpreter.

Usage: python _xgboost_aft.py FOLD.npz PREDICTIONS.npz
"""

import itertools
import sys

import numpy as np
import xgboost


def matrix(X, lower, upper):
    data = xgboost.DMatrix(X, nthread=1)
    data.set_float_info("label_lower_bound", lower)
    data.set_float_info("label_upper_bound", upper)
    return data


def fit_and_predict(X, lower, upper, X_test):
    """Return the default model's predictions, and those of a tuned one."""
    # The model fits the logarithm of a time, so any real target goes in as exp(y).
    ends = np.concatenate([lower, upper])
    centre, scale = ends[np.isfinite(ends)].mean(), ends[np.isfinite(ends)].std()
    lower, upper = (np.exp((end - centre) / scale) for end in (lower, upper))
    base = {"objective": "survival:aft", "nthread": 1, "base_score": 1.0}

    held = np.random.default_rng(0).random(len(X)) < 0.25
    train, validation = (
        matrix(X[rows], lower[rows], upper[rows]) for rows in (~held, held)
    )
    trials = []
    for depth, noise in itertools.product((2, 4, 6), (0.3, 0.6, 1.2)):
        settings = base | {
            "max_depth": depth,
            "aft_loss_distribution_scale": noise,
            "eta": 0.1,
            "max_bin": 64,
        }
        model = xgboost.train(
            settings,
            train,
            1000,
            evals=[(validation, "held")],
            early_stopping_rounds=20,
            verbose_eval=False,
        )
        trials.append((model.best_score, model.best_iteration + 1, settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])

    whole, test = matrix(X, lower, upper), xgboost.DMatrix(X_test)
    models = {
        "default": xgboost.train(base, whole, 100),
        "tuned": xgboost.train(settings, whole, rounds),
    }
    return {
        name: centre + scale * model.predict(test, output_margin=True)
        for name, model in models.items()
    }


if __name__ == "__main__":
    np.savez(sys.argv[2], **fit_and_predict(**np.load(sys.argv[1])))
