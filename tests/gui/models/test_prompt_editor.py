"""Trying a prompt, running a variant of it, and a model as judge, against a scripted server."""

import pytest

import evalstudio
from evalstudio.gui import store_reader
from evalstudio.gui.dialogs.layers import LayersDialog
from evalstudio.gui.model_judges.dialog import ModelJudgeDialog
from evalstudio.gui.model_judges.page import ModelJudgesPage
from evalstudio.gui.models import servers
from evalstudio.gui.models.predicting import PredictDialog
from evalstudio.gui.models.runs import Runs
from tests.gui.driving import click, dialog, press, wait_until
from tests.gui.models.test_served import connect
from tests.project.judgments.test_model_judge import JUDGE, build, preference, prefers
from tests.project.running.test_prompts import add
from tests.runners.served.serving import ScriptedServer, chat_reply


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(servers, "_connected", {})
    with ScriptedServer() as server:
        yield server


def test_a_large_projects_items_are_checked_in_another_process(open_window, server, tmp_path, monkeypatch):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        add(project, "test", {"one": "ONE", "two": "TWO"})
    monkeypatch.setattr(store_reader, "READ_HERE", 0)
    session = open_window(tmp_path / "p.evalstudio").session
    with monkeypatch.context() as patched:
        patched.delattr(type(session.store.items), "all")
        press("F5")
        asking = dialog(PredictDialog)
        connect(asking, server.address)
        asking.fields["prompt"].setPlainText("{{ txt }}")
        click(asking.ok)
        assert "{{ txt }}, which no item has" in wait_until(asking.problem.text)
        asking.fields["prompt"].setPlainText("say\n{{ text }}")
        click(asking.trial.button)
        assert wait_until(asking.trial.reply.toPlainText) == "SAY\nONE"
    click(asking.ok)
    wait_until(lambda: session.systems() and not Runs.of(session).running)
    assert list(session.store.answers.texts("test", "m").values()) == ["SAY\nONE", "SAY\nTWO"]


def test_a_prompt_is_tried_run_and_varied(open_window, server, tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        add(project, "test", {"one": "ONE", "two": "TWO"})
        add(project, "dev", {"six": "SIX"})
    session = open_window(tmp_path / "p.evalstudio").session
    press("F5")
    asking = dialog(PredictDialog)
    connect(asking, server.address)
    asking.fields["prompt"].setPlainText("{{ txt }}")
    click(asking.trial.button)
    assert "{{ txt }}, which no item has" in asking.problem.text()
    asking.fields["prompt"].setPlainText("say\n{{ text }}")
    asking.fields["stop"].setPlainText("\\n\nQ:")
    asking.fields["shots"].setText("1")
    asking.fields["examples"].choose("dev")
    asking.trial.number.setValue(2)
    click(asking.trial.button)
    assert wait_until(asking.trial.reply.toPlainText) == "SAY"
    assert all(part in asking.trial.sent.toPlainText() for part in ("six", "SIX", "two"))
    assert (server.bodies()[0]["stop"], session.systems()) == (["\n", "Q:"], [])
    settings = asking.options.settings
    click(asking.ok)
    wait_until(lambda: not Runs.of(session).running)

    press("F5")
    asking = dialog(PredictDialog)
    asking.earlier.choose("m")
    assert asking.options.settings == settings
    asking.fields["system"].setPlainText("Shout.")
    asking.layer.setText("loud")
    click(asking.ok)
    wait_until(lambda: not Runs.of(session).running)
    systems = {layer.name: layer.meta.get("system") for layer in session.layers()[1:]}
    assert systems == {"m": None, "loud": "Shout."}


def test_a_judge_is_run_and_measured_in_its_tab(open_window, server, tmp_path):
    with build(tmp_path / "p.evalstudio") as project:
        prefers(project, "Ana", "aababa")
    server.routes["/v1/chat/completions"] = lambda body: chat_reply(
        preference(body["messages"][-1]["content"])
    )
    window = open_window(tmp_path / "p.evalstudio")
    press("Ctrl+F5")
    asking = dialog(ModelJudgeDialog)
    connect(asking, server.address)
    asking.layer.setText(JUDGE)
    click(asking.trial.button)
    assert "This is a verdict" in wait_until(asking.trial.reply.toPlainText)
    click(asking.ok)
    wait_until(lambda: not Runs.of(window.session).running)
    window.session.set_blind(False)
    window.session.show_tab("model_judges")
    page = wait_until(lambda: window.findChild(ModelJudgesPage))
    wait_until(lambda: page.result)
    tables = {block.title: block.table.rows for block in page.blocks.blocks[:-1]}
    assert tables["Against people: preference"][0][1].startswith("60.00")
    assert JUDGE not in [layer.name for layer in window.session.layers()]
    press("V")
    assert [row[-1] for row in page.blocks.blocks[0].table.rows if row[-2] is None] == ["A or B"]

    layers = LayersDialog(window.session)
    layers.open()
    layers.table.select_row(4)
    assert not layers.role.isVisible()
    layers.name.setText("robot")
    click(layers.rename)
    renamed = window.session.project.layers("d")[4]
    assert (renamed.name, renamed.role) == ("robot", "model judge")
