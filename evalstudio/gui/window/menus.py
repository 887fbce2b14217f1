"""The menu bar, made from the actions of whatever is on screen."""

from functools import partial

from PySide6.QtWidgets import QMainWindow, QMenu

from evalstudio.gui.actions import Action, available, commands

_FIRST = ("File", "Edit", "Dataset", "Item")
_LAST = ("View", "Help")


class Menus:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.menus: dict[str, QMenu] = {}
        others = sorted({command.menu for command in commands().values()} - {"", *_FIRST, *_LAST})
        taken = {title[0] for title in (*_FIRST, *_LAST)}
        for title in (*_FIRST, *others, *_LAST):
            letters = (index for index, letter in enumerate(title.upper()) if letter not in taken)
            index = next(letters, 0) if title in others else 0
            taken.add(title[index].upper())
            menu = window.menuBar().addMenu(f"{title[:index]}&{title[index:]}")
            menu.aboutToShow.connect(partial(self._fill, title))
            self.menus[title] = menu

    def refresh(self) -> None:
        """Show the menus that have something in them."""
        used = {action.command.menu for action in available(self._window)}
        for title, menu in self.menus.items():
            menu.menuAction().setVisible(title in used)

    def _fill(self, title: str) -> None:
        order = {name: index for index, name in enumerate(commands())}
        actions = {
            action.command.name: action for action in available(self._window) if action.command.menu == title
        }
        groups: dict[tuple[str, str], list[Action]] = {}
        for name in sorted(actions, key=lambda name: (name == "window.quit", order.get(name, len(order)))):
            command = actions[name].command
            groups.setdefault((command.section, command.group), []).append(actions[name])
        menu = self.menus[title]
        menu.clear()
        for group in groups.values():
            menu.addSeparator()
            menu.addActions(group)
