"""Metrics, their intervals, and paired tests. Nothing here needs torch."""

from numbench.scoring.drop import drop_scores

__all__ = ["drop_scores"]
