"""Figures. Each function returns a plotly figure."""

from dse.ui.plot.accuracy import accuracy
from dse.ui.plot.design import roofline, timeline, view
from dse.ui.plot.fronts import front
from dse.ui.plot.network import layers
from dse.ui.plot.tables import heatmap, parallel

__all__ = ["accuracy", "front", "heatmap", "layers", "parallel", "roofline", "timeline", "view"]
