"""Against a real llama.cpp server, with a model whose answers are worked out in `alphabet_model.py`."""

import math
import threading
from string import ascii_lowercase

import pytest

import evalstudio
from evalstudio import Model, Server
from evalstudio.runners.predictors import TextPredictor
from evalstudio.runners.prompts import Decoding, FilledPrompt
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import ModelError, TextGenerator, TokenQuery, TokenScorer
from evalstudio.runners.served import connection
from tests.runners.served.alphabet_model import write_alphabet_model
from tests.runners.served.serving import LlamaServer, questions, stored

GOLD = {f"After {letter}": ascii_lowercase[n + 1 :] for n, letter in enumerate(ascii_lowercase[:-1])}


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    return write_alphabet_model(tmp_path_factory.mktemp("gguf") / "abc.gguf")


@pytest.fixture(scope="module")
def model(gguf):
    with LlamaServer(gguf.with_name("log")).serving(gguf, "--api-key", "right") as server:
        yield Model(str(gguf), server=Server(server.address, "right"))


@pytest.fixture
def server(gguf, tmp_path, monkeypatch):
    """One that a test may stop, with runs in batches of five."""
    monkeypatch.setattr(
        TextPredictor, "batches", lambda _, items, __: (items[n : n + 5] for n in range(0, len(items), 5))
    )
    with LlamaServer(tmp_path / "log").serving(gguf) as server:
        yield server


def predict(path, server, after_ten=lambda: None):
    def progress(done, total, doing):
        if done == 10:
            after_ten()

    with evalstudio.open(path) as project:
        return project.predict("d", Model("abc.gguf", server=server.address), progress=progress)


def test_a_run_waits_while_the_server_is_killed_and_started_again(server, gguf, tmp_path):
    path, restart = questions(tmp_path / "p.evalstudio", GOLD), threading.Timer(0.5, server.start, [gguf])
    layer = predict(path, server, lambda: (server.stop(), restart.start()))
    restart.join()
    assert stored(path, layer) == GOLD


def test_a_run_that_gave_up_resumes_but_never_with_another_model(server, gguf, tmp_path, monkeypatch, cli):
    path = questions(tmp_path / "p.evalstudio", GOLD)
    monkeypatch.setattr(connection, "LONGEST_WAIT", 0.3)
    with pytest.raises(ModelError, match=r"does not answer.*can be resumed"):
        predict(path, server, server.stop)
    assert stored(path, "abc.gguf") == dict(list(GOLD.items())[:10])

    namesake = write_alphabet_model(tmp_path / "abc.gguf")
    server.start(gguf)
    with pytest.raises(ModelError, match="no longer the model that this run began with"):
        predict(path, server, lambda: (server.stop(), server.start(namesake)))
    assert len(stored(path, "abc.gguf")) == 10
    assert predict(path, server) != "abc.gguf"

    server.stop()
    server.start(gguf)
    said = cli("predict", path, "--dataset", "d", "--server", server.address, "--model", "abc.gguf").output
    assert "abc.gguf has answers for 25 of 25" in said
    assert stored(path, "abc.gguf") == GOLD


def test_only_our_own_limit_makes_an_answer_that_is_cut_short(model):
    generator = runner_of(model).load(TextGenerator)
    prompts = map(FilledPrompt, ["t", "a", "." * 300 + "t", "." * 240 + "a"])
    whole, cut, too_long, no_room = generator.generate(list(prompts), Decoding(max_tokens=10))
    assert (whole.texts, whole.note) == (("uvwxyz",), "")
    assert (cut.texts, cut.note, cut.done) == (("bcdefghijk",), "Cut short at 10 tokens.", True)
    assert (too_long.done, no_room.done) == (False, False)
    assert "exceeds the available context" in too_long.note
    assert "left no room" in no_room.note


def test_a_reply_for_which_the_context_was_shifted_is_not_kept(gguf, tmp_path):
    with LlamaServer(tmp_path / "log").serving(gguf, "--context-shift") as server:
        generator = runner_of(Model("abc.gguf", server=server.address)).load(TextGenerator)
        (shifted,) = generator.generate([FilledPrompt("." * 235 + "a")], Decoding())
    assert not shifted.done


def test_prompts_stop_strings_and_seeds(model):
    generator = runner_of(model).load(TextGenerator)
    prompt = FilledPrompt("d", "Be brief.", (("x", "yz"),))
    assert generator.sent(prompt) == "[system]Be brief.[user]x[assistant]yz[user]d"
    plain = FilledPrompt("d", chat=False)
    assert [a.text for a in generator.generate([prompt, plain], Decoding(stop=("hi",)))] == ["efg", "efg"]
    sampling = Decoding(temperature=1.0, top_p=0.99, samples=8, max_tokens=20, seed=3)
    first, again = generator.generate([prompt, prompt], sampling)
    assert first.texts == again.texts
    assert (len(first.texts), len(set(first.texts)) > 1) == (8, True)


def test_a_model_without_a_chat_template_gets_plain_text(tmp_path):
    """In llama.cpp's stand-in template every prompt would end in a line break, and get an empty answer."""
    base, path = write_alphabet_model(tmp_path / "abc.gguf", ""), questions(tmp_path / "p.evalstudio", GOLD)
    with LlamaServer(tmp_path / "log").serving(base) as server:
        assert stored(path, predict(path, server)) == GOLD
        generator = runner_of(Model("abc.gguf", server=server.address)).load(TextGenerator)
        assert generator.sent(FilledPrompt("d", "Be brief.", (("x", "yz"),))) == "Be brief.\n\nx yz\n\nd"


def test_any_token_gets_its_true_probability(model):
    scorer = runner_of(model).load(TokenScorer)
    (ids,) = scorer.token_ids(["abxé"])
    queries = [TokenQuery(ids[:-1], place - 1, ids[place]) for place in range(len(ids) - 4, len(ids))]
    scorer.log_probabilities(queries, 0)
    # The normalised embedding gives one token this logit, 130 none, and the 128 high bytes its opposite.
    logit = 1 / math.sqrt(1 / 64 + 1e-5)
    total = math.log(math.exp(logit) + 130 + 128 * math.exp(-logit))
    expected = [logit - total, -total, -logit - total, -logit - total]
    assert [query.log_probability for query in queries] == pytest.approx(expected, abs=1e-4)


def test_choices_are_scored_by_likelihood(model, tmp_path):
    table = tmp_path / "q.csv"
    table.write_text(f"question,A,B,C,answer\nOne?,acb,abc,cba,B\nTwo?,xyz,zyx,yxx,A\n{'.' * 300},a,b,c,A\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(table, dataset="d", task="answers")
        with pytest.raises(ModelError, match=r"lacks 1 item.*exceeds the available context"):
            project.predict("d", model)
    assert stored(tmp_path / "p.evalstudio", "abc.gguf") == {"One?": "B", "Two?": "A"}


@pytest.mark.parametrize(("key", "message"), [("", "needs a key"), ("wrong", "does not accept the key")])
def test_a_key_is_asked_for_before_the_run(model, key, message):
    with pytest.raises(ModelError, match=message):
        runner_of(Model("abc.gguf", server=Server(model.server.address, key))).load(TextGenerator)
