"""Projects for tests to fill."""

from contextlib import contextmanager

from evalstudio.project.project import Project


@contextmanager
def building(path):
    """A new project, which has nothing to undo once it is filled."""
    with Project.create(path) as project:
        yield project
        project.store.history.forget()
