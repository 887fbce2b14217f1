"""Damage that the fuzzer's short round is unlikely to make."""

import json
import math

import pytest

from evalstudio.annotations.code.fenced_code import program_in
from evalstudio.core.errors import InputError
from evalstudio.core.formulas import parse_formula
from evalstudio.core.items import Item
from evalstudio.core.text.extraction import PATTERN, Extraction
from evalstudio.formats.pairs.scores import read_amount
from evalstudio.runners.huggingface.model_cache import locate
from evalstudio.runners.templates import check_template


@pytest.mark.parametrize("sign", "`~")
def test_a_model_that_repeats_a_fence_until_its_limit_keeps_its_answer(sign):
    response = f"```python\nx = 1\n```\nSo {sign * 50_000}"
    assert Extraction("fenced-code").answer(response) == "x = 1"
    assert program_in(Item("Set x."), response).strip().endswith("x = 1")


@pytest.mark.parametrize("pattern", ["(?a)(?u)x", "(?V0)(?V1)x", "(" * 2000 + ")" * 2000], ids=len)
def test_a_pattern_that_cannot_be_compiled(pattern):
    with pytest.raises(InputError, match="cannot be read"):
        Extraction(PATTERN, pattern).answer("x")


@pytest.mark.parametrize("expression", ["(" * 2000 + "1" + ")" * 2000, "9" * 5000], ids=len)
def test_jinja_beyond_pythons_limits(expression):
    with pytest.raises(InputError, match="nested too deeply, or has a number"):
        check_template(f"{{{{ text ~ {expression} }}}}", [Item("a")])


def test_numbers_that_would_overflow():
    assert read_amount(10**400, "surprisal") == math.inf
    with pytest.raises(InputError, match="too large"):
        parse_formula("(1;%a%) > 1e308 + 1e308", ["a"], ["verb"])


@pytest.mark.parametrize(
    "index", [1.5, {"weight_map": []}, {"weight_map": {"a": 1}}, {"weight_map": {"a": "a" * 999}}]
)
def test_a_model_whose_list_of_shards_is_damaged(index, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(InputError, match="not hold a whole"):
        locate(str(tmp_path))


@pytest.mark.parametrize("name", ["a" * 999, "~nobody-of-this-name/model"], ids=len)
def test_a_models_name_that_can_be_no_folder(name):
    pytest.importorskip("huggingface_hub")
    with pytest.raises(InputError, match="no folder"):
        locate(name)
