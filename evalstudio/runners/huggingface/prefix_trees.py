"""Texts packed as prefix trees, so that a causal model reads each shared prefix once.

This serves models with ordinary attention, such as GPT-2, Llama, Qwen, Gemma 3, GPT-NeoX, OPT and Mistral.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import AttentionInterface, AttentionMaskInterface

from evalstudio.core.sequences import shared_length

BLOCK = 32
"""The fewest nodes that attend together. A block sees only itself and its first node's ancestors, so the cost
of attention does not grow with the size of the tree."""

_ATTENTION = "evalstudio_tree"
_attention: ContextVar[Callable[..., Any]] = ContextVar("attention")


@dataclass(slots=True)
class PrefixTree:
    """Nodes in depth-first order."""

    reused: int = 0
    """So many nodes at the start were read before: they begin the last sequence of the previous tree."""
    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[tuple[int, ...], list[int]] = field(default_factory=dict)
    """For each sequence, the node of each of its tokens."""

    @property
    def last(self) -> tuple[int, ...]:
        return next(reversed(self.paths))


def longest_shareable(config: Any) -> float:
    """The most tokens in a text whose beginning the model reads as it would that of any other text."""
    rope = getattr(config, "rope_parameters", None) or {}
    # Past their first context, Phi's models place all tokens differently.
    rescaled = [kind for kind in (rope, *rope.values()) if isinstance(kind, dict) and "long_factor" in kind]
    limits = [kind.get("original_max_position_embeddings", 0) for kind in rescaled]
    # From this length on, Llama 4 scales a token's attention by its place in the pass.
    return float(min([getattr(config, "floor_scale", math.inf) - 1, *limits]))


def pack_trees(
    sequences: Iterable[tuple[int, ...]], nodes: int, previous: tuple[int, ...] = ()
) -> Iterator[PrefixTree]:
    """Trees that between them hold all the sequences, each with about this many new nodes at most.

    `previous` is the last sequence of the tree that was read before the first of these.
    """
    parts = []
    for before, ids in pairwise([previous, *sorted(sequences)]):
        shared = min(shared_length((before, ids)), len(ids) - 1)
        # What is too long for one tree is added in parts, as if each were the end of a sequence.
        parts += [(ids[: start + nodes], start) for start in range(shared, len(ids), nodes)]
    total = sum(len(ids) - shared for ids, shared in parts)
    size = total / max(1, math.ceil(total / nodes))
    tree = PrefixTree()
    for ids, shared in parts:
        if len(tree.tokens) - tree.reused >= size:
            yield tree
            tree = PrefixTree()
        if tree.paths:
            path = tree.paths[tree.last][:shared]
        else:
            tree.reused, path = shared, []
        start = len(path)
        tree.paths[ids] = [*path, *range(len(tree.tokens), len(tree.tokens) + len(ids) - start)]
        tree.tokens += ids[start:]
        tree.depths += range(start, len(ids))
    if tree.paths:
        yield tree


class TreeAttention:
    """For one forward pass over a tree's new nodes, in which each attends to its ancestors alone."""

    def __init__(self, tree: PrefixTree, earlier: list[tuple[Any, Any]], device: Any, keep_all: bool) -> None:
        self.along_last: list[tuple[Any, Any]] = []
        """Each layer's keys and values along the tree's last sequence: the next tree's `earlier`."""
        self.by_node: list[tuple[Any, Any]] = []
        """With `keep_all`, those of every node."""
        self._reused, self._earlier, self._keep_all = tree.reused, earlier, keep_all
        self._last_path = torch.tensor(tree.paths[tree.last], device=device)
        self._depths = torch.tensor(tree.depths, device=device)
        last_descendants = {node: path[-1] for path in tree.paths.values() for node in path}
        self._ends = torch.tensor(list(last_descendants.values()), device=device)
        self._blocks: dict[object, list[tuple[Any, Any, Any]]] = {}

    def attend(self, query: Any, key: Any, value: Any, may_see: Callable[..., Any], scale: Any) -> Any:
        # With the nodes first, choosing some of them copies whole rows.
        key, value = key[0].transpose(0, 1), value[0].transpose(0, 1)
        if self._reused:
            old_key, old_value = self._earlier[len(self.along_last)]
            key = torch.cat([old_key[: self._reused], key])
            value = torch.cat([old_value[: self._reused], value])
        self.along_last.append((key[self._last_path], value[self._last_path]))
        if self._keep_all:
            self.by_node.append((key, value))
        if may_see not in self._blocks:
            self._blocks[may_see] = list(self._masked_blocks(may_see))
        query = query[0].transpose(0, 1)
        output = query.new_empty(*query.shape[:2], value.shape[2])
        for asking, seen, mask in self._blocks[may_see]:
            attended = torch.nn.functional.scaled_dot_product_attention(
                _by_block(query, asking),
                _by_block(key, seen),
                _by_block(value, seen),
                mask,
                scale=scale,
                enable_gqa=key.shape[1] != query.shape[1],
            )
            output.index_copy_(0, asking.flatten(), attended.transpose(1, 2).flatten(0, 1))
        return output[None]

    def _masked_blocks(self, may_see: Callable[..., Any]) -> Iterator[tuple[Any, Any, Any]]:
        """Stacks of like blocks: their places among the new nodes, the nodes they see, and which sees which.

        `may_see` is the model's own rule for a layer, which holds any sliding window.
        """
        nodes = torch.arange(len(self._depths), device=self._depths.device)
        row = head = nodes[0]
        # The ancestors are copied for each block, so deep trees have larger ones.
        size = BLOCK * min(1 + int(self._depths.max()) // 128, 8)
        by_shape = defaultdict(list)
        for asking in nodes[self._reused :].split(size):
            block = asking[:, None]
            seen = nodes[(nodes <= asking[-1]) & (self._ends >= asking[0])]
            sees = (seen <= block) & (block <= self._ends[seen])
            sees &= may_see(row, head, self._depths[block], self._depths[seen])
            # Padding, which no node sees, gives most blocks one shape.
            padding = (0, -len(seen) % 16)
            mask = torch.where(pad(sees, padding), 0.0, -math.inf)
            by_shape[mask.shape].append((asking - self._reused, pad(seen, padding), mask[None]))
        for blocks in by_shape.values():
            asking, seen, mask = map(torch.stack, zip(*blocks, strict=True))
            yield asking, seen, mask


def _by_block(by_node: Any, nodes: Any) -> Any:
    """With a row of nodes for each block, their vectors by block, head and node."""
    return by_node.index_select(0, nodes.flatten()).unflatten(0, nodes.shape).transpose(1, 2)


@contextmanager
def attending_by(attend: Callable[..., Any], network: Any) -> Iterator[None]:
    """Have each layer call `attend`, as it would `TreeAttention.attend`, in place of its own attention."""
    usual = network.config._attn_implementation
    token = _attention.set(attend)
    network.config._attn_implementation = _ATTENTION
    try:
        yield
    finally:
        network.config._attn_implementation = usual
        _attention.reset(token)


def _attend(_: Any, query: Any, key: Any, value: Any, attention_mask: Any = None, **options: Any) -> Any:
    unusual = map(options.get, ("softcap", "s_aux", "position_bias"))
    if not callable(attention_mask) or any(option is not None for option in unusual):
        raise NotImplementedError("this model's attention does more than a tree can")
    return _attention.get()(query, key, value, attention_mask, options.get("scaling")), None


AttentionInterface.register(_ATTENTION, _attend)
# In place of a mask, each layer is handed the rule from which its mask would be made.
AttentionMaskInterface.register(_ATTENTION, lambda mask_function, **_: mask_function)
