"""A network's figures, layer by layer."""

from dse.api import Design, display
from dse.ui import plot
from dse.ui.explorer.parts import Canvas, SlowTab, text
from dse.ui.explorer.state import State


class LayersTab(SlowTab):
    def __init__(self, state: State) -> None:
        self._chart, self._table = Canvas(), text()
        super().__init__(state, self._chart, self._table)

    def draw(self, design: Design) -> None:
        self._chart.show(plot.layers(design))
        self._table.value = display.layer_table(design)
