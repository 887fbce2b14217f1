"""The pane in which whole items are labelled."""

from evalstudio.gui.panes.labels.pane import LabelsPane

PANE = LabelsPane
