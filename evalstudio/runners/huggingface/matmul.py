"""Matrix products, by whichever routine is quickest on this machine."""

import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import torch

Product = Callable[[Any], Any]
"""Rows of inputs to rows of outputs."""

# oneDNN and torch each keep the routine for every shape of input, a thousand by default, and few passes share
# a shape: a long run would gain hundreds of megabytes. A layer has about six. Both read this at first use.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


def default_product(weight: Any, bias: Any) -> Product:
    return lambda rows: torch.nn.functional.linear(rows, weight, bias)


def onednn_product(weight: Any, bias: Any) -> Product:
    """Holds a second copy of the weights, laid out for oneDNN. The calls are private to torch."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, bias, "none", [], "")


@cache
def product_speeds() -> dict[str, float]:
    """The GFLOP/s of each routine that works on this processor."""
    rows, weight = torch.ones(192, 512), torch.ones(512, 512)
    products = {"default": default_product(weight, None)}
    try:
        products["oneDNN"] = onednn_product(weight, None)
        products["oneDNN"](rows)
    except (AttributeError, RuntimeError):
        products.pop("oneDNN", None)
    quickest = dict.fromkeys(products, float("inf"))
    # Many short trials, so that on a busy machine some of each routine's run undisturbed.
    for _ in range(60):
        for name, product in products.items():
            start = time.perf_counter()
            product(rows)
            quickest[name] = min(quickest[name], time.perf_counter() - start)
    return {name: 2 * len(rows) * weight.numel() / seconds / 1e9 for name, seconds in quickest.items()}


def onednn_pays(network: Any) -> bool:
    """Whether oneDNN is enough quicker here to be worth a second copy of the weights."""
    if network.device.type != "cpu" or network.num_parameters() > 10**9:
        return False
    speeds = product_speeds()
    return speeds.get("oneDNN", 0) > 1.2 * speeds["default"]
