"""The pane that draws a gold tree and a parser's over one sentence."""

from evalstudio.gui.panes.dependencies.pane import DependencyPane

PANE = DependencyPane
