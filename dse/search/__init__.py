"""Screening with the model, and the Optuna study that it feeds."""
