"""Answering queries quickly: no padding, each prefix once, and the output layer only where asked."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from typing import Any

import torch
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from evalstudio.core.sequences import shared_length
from evalstudio.runners.huggingface.matmul import Product, default_product, onednn_product
from evalstudio.runners.huggingface.plain_pass import by_input, distributions
from evalstudio.runners.huggingface.prefix_trees import (
    PrefixTree,
    TreeAttention,
    attending_by,
    longest_shareable,
    pack_trees,
)
from evalstudio.runners.runner import TokenQuery

ROWS = 2304
"""Tokens in one forward pass: enough for matrix products to reach their speed."""
SLICE = 1024
"""Words of the vocabulary whose logits are held at once."""
_WORTH_REUSING = 32
"""A shorter beginning is read again in each call, so that a sentence rounds alike whatever came before."""
_LOG2_E = math.log2(math.e)


class _OutputLayerReached(Exception):
    """Ends a forward pass at the output layer, and carries that layer's input."""


class OptimisedPass:
    """Runs a network with some modules replaced by quicker ones. Must be checked against a plain pass.

    With `share`, a causal model reads prefix trees, and a masked model's last layer works only on the
    masked positions. Without it, inputs of equal length are stacked, which suits nearly every model.
    """

    def __init__(self, network: Any, *, masked: bool, share: bool, onednn: bool) -> None:
        self.network = network
        ways = ["last layer where masked" if masked else "prefix trees"] if share else []
        self.name = ", ".join([*ways, "no padding", "sliced output layer", *(["oneDNN"] if onednn else [])])
        config = network.config.get_text_config()
        self.deepest_tree = longest_shareable(config) if share and not masked else 0
        self._last_read: tuple[tuple[int, ...], list[tuple[Any, Any]], Any] = ((), [], None)
        """The last sequence of the last tree, with its keys and values and its input to the output layer."""
        self._last_layer = network.base_model.encoder.layer[-1].attention.output if share and masked else None
        self._options = {} if masked else {"use_cache": False}
        self._softcap = getattr(config, "final_logit_softcapping", None)

        product = onednn_product if onednn else default_product
        head = network.get_output_embeddings()
        self._vocabulary = len(head.weight)
        cuts = [slice(start, start + SLICE) for start in range(0, self._vocabulary, SLICE)]
        self._slices = [
            (cut, product(head.weight[cut], None if head.bias is None else head.bias[cut])) for cut in cuts
        ]
        self._replacements: dict[Any, Product] = {head: _stop}
        for module in network.modules():
            if type(module) is NewGELUActivation:
                self._replacements[module] = _tanh_gelu
            elif onednn and type(module) is Conv1D:
                self._replacements[module] = product(module.weight.T, module.bias)
            elif onednn and type(module) is torch.nn.Linear and module is not head:
                self._replacements[module] = product(module.weight, module.bias)

    def answer(self, queries: Sequence[TokenQuery], top: int, classes: Any = None, rows: int = 0) -> None:
        asked, rows = by_input(queries), rows or ROWS
        classes = None if classes is None else classes[: self._vocabulary].to(self.network.device)
        with self.replacing():
            shared = [ids for ids in asked if len(ids) <= self.deepest_tree]
            for tree, hidden, _ in self.read_trees(shared, rows):
                paths = tree.paths.items()
                placed = [
                    (path[query.position], query) for ids, path in paths for query in asked.get(ids, ())
                ]
                if placed:
                    self._read(hidden, placed, top, classes)
            stacked = sorted((ids for ids in asked if len(ids) > self.deepest_tree), key=len)
            for length, group in groupby(stacked, key=len):
                alike = list(group)
                size = math.ceil(len(alike) / math.ceil(len(alike) * length / rows))
                for start in range(0, len(alike), size):
                    self._stack({ids: asked[ids] for ids in alike[start : start + size]}, top, classes)

    def read_trees(
        self, sequences: Collection[tuple[int, ...]], rows: int = 0, *, keep_all: bool = False
    ) -> Iterator[tuple[PrefixTree, Any, list[tuple[Any, Any]]]]:
        """Each tree, with its nodes' input to the output layer; with `keep_all`, their keys and values."""
        previous = self._last_read[0]
        reuses = shared_length([previous, min(sequences, default=())]) >= _WORTH_REUSING
        for tree in pack_trees(sequences, rows or ROWS, previous if reuses else ()):
            _, keys_and_values, earlier = self._last_read
            attention = TreeAttention(tree, keys_and_values, self.network.device, keep_all)
            hidden = self.read_tokens(
                tree.tokens[tree.reused :], tree.depths[tree.reused :], attention.attend
            )
            if tree.reused:
                hidden = torch.cat([earlier[: tree.reused], hidden])
            self._last_read = (tree.last, attention.along_last, hidden[tree.paths[tree.last]])
            yield tree, hidden, attention.by_node

    def read_tokens(self, tokens: list[int], positions: list[int], attend: Callable[..., Any]) -> Any:
        """Each token's input to the output layer, where `attend` decides what it sees."""
        with attending_by(attend, self.network):
            return self._hidden([tokens], position_ids=self._tensor([positions]))[0]

    def logits(self, hidden: Any) -> Any:
        return torch.cat([self._capped(product(hidden)) for _, product in self._slices], 1)

    def _capped(self, logits: Any) -> Any:
        return logits.div_(self._softcap).tanh_().mul_(self._softcap) if self._softcap else logits

    def _stack(self, asked: dict[tuple[int, ...], list[TokenQuery]], top: int, classes: Any) -> None:
        rows: dict[int, int] = {}
        placed = [
            (rows.setdefault(index * len(ids) + query.position, len(rows)), query)
            for index, (ids, queries) in enumerate(asked.items())
            for query in queries
        ]
        chosen = self._tensor(list(rows))

        def choose(states: Any) -> Any:
            return states.flatten(0, 1)[chosen][None]

        with ExitStack() as stack:
            if self._last_layer is not None:
                hook = self._last_layer.register_forward_pre_hook(lambda _, given: tuple(map(choose, given)))
                stack.callback(hook.remove)
            hidden = self._hidden(list(asked))
        self._read((choose(hidden) if self._last_layer is None else hidden)[0], placed, top, classes)

    def _hidden(self, ids: Sequence[Sequence[int]], **more: Any) -> Any:
        tensor = self._tensor(ids)
        try:
            self.network(input_ids=tensor, attention_mask=torch.ones_like(tensor), **self._options, **more)
        except _OutputLayerReached as reached:
            return reached.args[0]
        raise NotImplementedError("this model does not call its output layer")

    def _read(self, hidden: Any, placed: Sequence[tuple[int, TokenQuery]], top: int, classes: Any) -> None:
        """Answer each query from its row of `hidden`, a slice of the vocabulary at a time."""
        used, rows = self._tensor([row for row, _ in placed]).unique(return_inverse=True)
        hidden = hidden[used]
        tokens = self._tensor([query.token for _, query in placed])
        wanting = [query for _, query in placed if query.wants_distribution]
        wanted = self._tensor([query.wants_distribution for _, query in placed]).bool()
        whole_rows, whole_row_of = rows[wanted].unique(return_inverse=True)
        whole = hidden.new_empty(len(whole_rows), self._vocabulary)
        chosen = hidden.new_full([len(placed)], math.nan)
        in_each_slice = (tokens // SLICE).bincount(minlength=len(self._slices)).tolist()
        by_slice = tokens.argsort().split(in_each_slice)
        wants_entropy = any(query.wants_entropy for _, query in placed)
        peaks, sums, class_sums, weighted_logits = [], [], [], []
        for (cut, product), inside in zip(self._slices, by_slice, strict=False):
            logits = self._capped(product(hidden))
            chosen[inside] = logits[rows[inside], tokens[inside] - cut.start]
            whole[:, cut] = logits.index_select(0, whole_rows)
            peaks.append(logits.amax(1))
            logits.sub_(peaks[-1][:, None])
            # Powers of two take half the time of `exp`.
            weights = torch.mul(logits, _LOG2_E, out=None if wants_entropy else logits).exp2_()
            sums.append(weights.sum(1))
            if classes is not None:
                # With the classes in rows, this thin product is four times as quick.
                class_sums.append(torch.nn.functional.linear(weights, classes[cut].T.contiguous()))
            if wants_entropy:
                weighted_logits.append(logits.mul_(weights).nansum(1))
        normalisers = (_stacked(peaks) + _stacked(sums).log()).logsumexp(0)
        # The log probability of each slice's likeliest token, which turns its weights into probabilities.
        scales = _stacked(peaks) - normalisers
        if classes is not None:
            by_class = (_stacked(class_sums) * scales.exp()[..., None]).sum(0).tolist()
            for (_, query), row in zip(placed, rows.tolist(), strict=True):
                query.class_probabilities = by_class[row]
        if wants_entropy:
            entropies = -(scales.exp() * (_stacked(weighted_logits) + scales * _stacked(sums))).sum(0)
            for (_, query), entropy in zip(placed, entropies[rows.cpu()].tolist(), strict=True):
                query.entropy = entropy
        for (_, query), value in zip(placed, (chosen.cpu() - normalisers[rows.cpu()]).tolist(), strict=True):
            query.log_probability = value
        by_row = distributions(whole, normalisers[whole_rows.cpu()], top)
        for query, index in zip(wanting, whole_row_of.tolist(), strict=True):
            query.distribution = by_row[index]

    def _tensor(self, values: Any) -> Any:
        return torch.tensor(values, dtype=torch.long, device=self.network.device)

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Around `read_trees` and `read_tokens`."""
        try:
            for module, forward in self._replacements.items():
                module.forward = forward
            yield
        finally:
            for module in self._replacements:
                with suppress(AttributeError):
                    del module.forward


def _stacked(by_slice: list[Any]) -> Any:
    return torch.stack(by_slice).cpu().double()


def _stop(hidden: Any) -> Any:
    raise _OutputLayerReached(hidden)


def _tanh_gelu(x: Any) -> Any:
    """GPT-2's GELU as x / (1 + 2^g), which takes less than half the time of torch's own."""
    scale, x = -2 * math.sqrt(2 / math.pi) * _LOG2_E, x.contiguous()
    # In place, and in parts that stay in the processor's cache.
    for part in x.view(-1).split(2**18):
        gate = torch.addcmul(x.new_tensor(scale), part, part, value=0.044715 * scale)
        part.div_(gate.mul_(part).exp2_().add_(1))
    return x
