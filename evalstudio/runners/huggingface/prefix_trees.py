"""Sentences packed as prefix trees, so that a causal model reads each shared prefix once."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from evalstudio.core.sequences import shared_length

BLOCK = 64
"""Nodes that attend together. A block sees only itself and its first node's ancestors, so the cost of
attention does not pack_trees with the size of the tree."""

_ATTENTION = "evalstudio_tree"
_blocks: ContextVar[Sequence[tuple[slice, Any, Any]]] = ContextVar("blocks")


@dataclass(slots=True)
class PrefixTree:
    """Nodes in depth-first order."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    paths: dict[tuple[int, ...], list[int]] = field(default_factory=dict)
    """For each sequence, the node of each of its tokens."""

    def blocks(self, device: Any) -> Iterator[tuple[slice, Any, Any]]:
        """For each block, its nodes, the nodes that they can see, and which sees which."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                sees[node] |= sees[parent]
        for start in range(0, len(self.tokens), BLOCK):
            block = slice(start, start + BLOCK)
            seen = np.flatnonzero(sees[block].any(axis=0))
            mask = np.where(sees[block][:, seen], 0, -np.inf).astype(np.float32, order="C")
            yield block, torch.from_numpy(seen).to(device), torch.from_numpy(mask).to(device)


def pack_trees(sequences: Iterable[tuple[int, ...]], nodes: int) -> Iterator[PrefixTree]:
    """Trees of like size, about this many nodes at most, which between them hold all the sequences."""
    ordered = sorted(sequences)
    overlaps = [shared_length(pair) for pair in pairwise([(), *ordered])]
    total = sum(map(len, ordered)) - sum(overlaps)
    size = total / max(1, math.ceil(total / nodes))
    tree = PrefixTree()
    previous: tuple[int, ...] = ()
    for ids, overlap in zip(ordered, overlaps, strict=True):
        shared = overlap
        # A new tree repeats the shared prefix, so a full one stays open until little is shared.
        if len(tree.tokens) >= size and (shared <= 2 or len(tree.tokens) >= size * 1.25):
            yield tree
            tree, shared = PrefixTree(), 0
        path = tree.paths[previous][:shared] if shared else []
        for depth in range(shared, len(ids)):
            tree.parents.append(path[-1] if path else -1)
            path.append(len(tree.tokens))
            tree.tokens.append(ids[depth])
            tree.depths.append(depth)
        tree.paths[ids] = path
        previous = ids
    if tree.tokens:
        yield tree


@contextmanager
def attending_along(tree: PrefixTree, network: Any) -> Iterator[None]:
    """Have each node attend to its ancestors alone."""
    usual = network.config._attn_implementation
    token = _blocks.set(list(tree.blocks(network.device)))
    network.config._attn_implementation = _ATTENTION
    try:
        yield
    finally:
        network.config._attn_implementation = usual
        _blocks.reset(token)


def _attend(_: Any, query: Any, key: Any, value: Any, attention_mask: Any = None, **options: Any) -> Any:
    unusual = [attention_mask, *map(options.get, ("softcap", "s_aux", "position_bias"))]
    if any(option is not None for option in unusual):
        raise NotImplementedError("this model's attention does more than a tree can")
    output = query.new_empty(1, query.shape[2], query.shape[1], value.shape[3])
    for block, seen, mask in _blocks.get():
        output[:, block] = torch.nn.functional.scaled_dot_product_attention(
            query[:, :, block],
            key.transpose(1, 2)[0].index_select(0, seen)[None].transpose(1, 2),
            value.transpose(1, 2)[0].index_select(0, seen)[None].transpose(1, 2),
            mask,
            scale=options.get("scaling"),
            enable_gqa=key.shape[1] != query.shape[1],
        ).transpose(1, 2)
    return output, None


AttentionInterface.register(_ATTENTION, _attend)
