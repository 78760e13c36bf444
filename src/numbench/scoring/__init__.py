"""Metrics, intervals and the papers' claims. No torch."""

from numbench.scoring.drop import drop_scores

__all__ = ["drop_scores"]
