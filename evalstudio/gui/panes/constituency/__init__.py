"""The pane that draws a gold constituency tree and a parser's over one sentence."""

from evalstudio.gui.panes.constituency.pane import ConstituencyPane

PANE = ConstituencyPane
