"""What the dashboard's process does. No Qt here."""

import gc
from collections.abc import Sequence
from pathlib import Path

from evalstudio.gui.workers.process import Context
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.views.board import Board, Outline
from evalstudio.project.views.scene import Panel, Query
from evalstudio.store.store import Store


def follow(context: Context, edits: Sequence[tuple[str, int]] | None) -> None:
    """Take in these edits; with None, forget the dataset, so that it is read again."""
    board = context.state.pop("board", None)
    if board is not None and edits is not None:
        board.follow(edits)
        context.state["board"] = board


def prepare(context: Context, path: Path, dataset: str, choices: Choices) -> Outline:
    board = _board(context, path, dataset)
    board.prepare(choices, context.progress)
    return board.outline(choices)


def show(context: Context, path: Path, dataset: str, query: Query) -> Panel:
    """The view; first without its intervals, if they will take a while."""
    board = _board(context, path, dataset)
    board.prepare(query.choices, context.progress)
    if board.is_slow(query):
        context.send(board.panel(query, False, context.progress))
    return board.panel(query, True, context.progress)


def _board(context: Context, path: Path, dataset: str) -> Board:
    if "board" not in context.state:
        context.progress(0, 0, "Reading the dataset")
        if "store" in context.state:
            context.state.pop("store").close()
        # Millions of answers make no garbage, and each search for some among them would take a second.
        gc.unfreeze()
        gc.collect()
        gc.disable()
        try:
            context.state["store"] = Store(path)
            context.state["board"] = Board(context.state["store"], dataset)
        finally:
            gc.freeze()
            gc.enable()
    board: Board = context.state["board"]
    return board
