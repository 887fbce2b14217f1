"""A second task on the same texts."""

from dataclasses import replace

from evalstudio.core.datasets import Dataset
from evalstudio.store.store import Store
from evalstudio.tasks import get_task


def add_dataset_on_texts(store: Store, name: str, task: str, source: str) -> Dataset:
    """Add a dataset whose items share their texts, keys and metadata with those of `source`."""
    with store.step(f"Add the dataset {name}"):
        dataset = store.datasets.add(Dataset(name, get_task(task).name))
        store.items.add(name, [replace(item, parts=()) for item in store.items.all(source)])
    return dataset
