"""Running a model as a judge of a dataset's outputs, by the protocol that its people follow."""

from collections.abc import Mapping
from dataclasses import replace

from evalstudio.annotations.judgments import JUDGMENTS, Protocol
from evalstudio.annotations.model_verdicts import JUDGE_PROTOCOL
from evalstudio.annotations.outside_scores import fingerprint
from evalstudio.core.errors import InputError
from evalstudio.core.items import Part
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.judgments.references import reference_texts
from evalstudio.project.judgments.rules import ReferenceUse, Rules, error_typology
from evalstudio.project.running.predicting import chosen_settings
from evalstudio.runners.judge_predictor import JUDGE_FIELDS, JUDGE_TEMPLATE, JUDGED, REFERENCE, JudgePredictor
from evalstudio.runners.judge_requests import JudgeRequest, can_ask
from evalstudio.runners.runner import Model, as_model
from evalstudio.runners.templates import is_jinja, names_in
from evalstudio.store.store import Store
from evalstudio.tasks.prompting import SENDING, SYSTEM, TEMPLATE, decoding_of, decoding_options, prompt_of

JUDGE_OPTIONS = (SYSTEM, TEMPLATE, SENDING, *decoding_options("512"))


def judge_for(
    store: Store, dataset: str, model: Model | str, settings: Mapping[str, object] | None = None
) -> JudgePredictor:
    source, chosen = store.datasets.get(dataset), chosen_settings(JUDGE_OPTIONS, settings, "A judge")
    if JUDGMENTS not in scheme_of(store, dataset):
        raise InputError(f"{dataset} has no outputs to judge", remedy="Choose translations or answers.")
    rules, items = Rules.of(source.settings), store.items.all(dataset)
    prompt = prompt_of(
        {**chosen, "prompt": chosen["prompt"] or JUDGE_TEMPLATE},
        items,
        extra=(*JUDGE_FIELDS, "context", "choices"),
    )
    if not (is_jinja(prompt.template) and "outputs" in names_in(prompt.template)):
        raise InputError("The prompt lacks the outputs", remedy="Loop over them, or write {{ outputs[0] }}.")
    layers = [layer for layer in store.layers.all(dataset) if layer.role in rules.judged_roles]
    outputs = {layer.name: store.answers.texts(dataset, layer.name) for layer in layers}
    shown = {
        item.id: tuple(Part(JUDGED, own[item.id], name) for name, own in outputs.items() if item.id in own)
        for item in items
    }
    if max(map(len, shown.values()), default=0) <= rules.spec.paired:
        needed = "two outputs" if rules.spec.paired else "an output"
        raise InputError(f"No item of {dataset} has {needed} to judge", remedy="Import or run systems first.")
    if rules.reference_use is ReferenceUse.SHOWN:
        for item, texts in reference_texts(store, dataset, items).items():
            shown[item] += tuple(Part(REFERENCE, text) for text in texts[:1])
    requests = _requests(store, dataset, rules)
    language = source.settings.get("lang", "") if source.task == "translation" else ""
    fields = {"guidelines": source.guidelines, "language": language}
    texts = [*fields.values(), *(r.text for r in requests), *(p.text for own in shown.values() for p in own)]
    judged = {
        JUDGE_PROTOCOL: str(rules.protocol),
        "judged_hash": fingerprint([*texts, *(str(layer.id) for layer in layers)]),
    }
    model = as_model(model)
    named = replace(model, label=f"{model.short_name} as judge")
    return JudgePredictor(named, prompt, decoding_of(chosen), requests, fields, judged, shown)


def _requests(store: Store, dataset: str, rules: Rules) -> tuple[JudgeRequest, ...]:
    categories = tuple(label.name for label in error_typology(store, dataset))
    own = [JudgeRequest(rules.protocol, None, rules.steps, categories)]
    fields = [] if rules.spec.paired else store.fields.all(dataset)
    questions = [JudgeRequest(rules.protocol, f) for f in fields if f.is_for_judges and can_ask(f)]
    if rules.protocol is Protocol.QUESTIONS and not questions:
        raise InputError("A model answers only choices and numbers", remedy="Add such a question first.")
    return (*own * (rules.protocol is not Protocol.QUESTIONS), *questions)
