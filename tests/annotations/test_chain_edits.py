from evalstudio.annotations import chain_edits
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.edits import tidied
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.required import missing_values
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, Subject

TEXT = "I met Ann and Bo. They said she and he left."
ME, ANN, BO, THEY, SHE, HE = (
    Span(*ends) for ends in [(0, 1), (6, 9), (14, 16), (18, 22), (28, 31), (36, 38)]
)


def answer_of(*groups, described=()):
    answer = Answer()
    for number, group in enumerate(groups, 1):
        answer = chain_edits.link(answer, group, number)
    return chain_edits.chained(Answer(spans=answer.spans, chains=described))


def grouped(answer):
    return {e.number: [span.text(TEXT) for span in e.mentions] for e in chain_edits.entities(answer)}


def test_a_chain_goes_with_its_last_mention():
    answer = answer_of([ANN], [SHE])
    moved = chain_edits.link(answer, [answer.spans[1]], 1)
    assert (grouped(moved), moved.chains) == ({1: ["Ann", "she"]}, (Chain(1),))
    assert chain_edits.unlink(moved, moved.spans).chains == ()


def test_a_chain_never_has_the_same_mention_twice():
    assert grouped(chain_edits.merge(answer_of([ANN, SHE], [SHE]), 2, into=1)) == {1: ["Ann", "she"]}


def test_merging_keeps_names_types_and_split_antecedents():
    described = (Chain(1, type="person"), Chain(3, antecedents=(4, 2)), Chain(4, "Annie"))
    merged = chain_edits.merge(answer_of([ANN], [BO], [THEY], [SHE], described=described), 4, into=1)
    assert merged.chains == (Chain(1, "Annie", "person"), Chain(2), Chain(3, antecedents=(1, 2)))
    assert [span.label for span in merged.spans if span.chain == 1][-1] == "person"


def test_splitting_takes_a_mention_and_the_later_ones():
    answer = answer_of([ANN, SHE, HE], [THEY])
    assert grouped(chain_edits.split(answer, answer.spans[2])) == {1: ["Ann"], 2: ["They"], 3: ["she", "he"]}


def test_entities_are_adopted_as_singletons_where_there_is_no_mention():
    answer = chain_edits.adopt(answer_of([ANN, SHE]), [Span(6, 9, "PER"), Span(14, 16, "PER")], "names")
    assert grouped(answer) == {1: ["Ann", "she"], 2: ["Bo"]}
    assert answer.chains[1] == Chain(2, type="PER")


def test_loose_spans_are_singletons():
    assert grouped(Answer(spans=(ANN, Span(14, 16, chain=4), SHE))) == {4: ["Bo"], 5: ["Ann"], 6: ["she"]}


def test_a_chain_is_called_by_its_first_telling_mention():
    assert chain_edits.entities(answer_of([ME, THEY]))[0].title(TEXT) == "They"


def test_pieces_are_trimmed_and_joined_across_spaces():
    assert chain_edits.tidy_pieces(TEXT, [(9, 13), (5, 9), (17, 23)]) == ((6, 13), (18, 22))
    assert chain_edits.tidy_pieces(TEXT, [(5, 5)]) == ((5, 5),)


def test_a_merged_chain_passes_on_the_fields_that_the_other_lacks():
    one, two = Chain(1), Chain(2)
    values = (
        FieldValue("gender", "f", one.id),
        FieldValue("gender", "m", two.id),
        FieldValue("id", "Q7", two.id),
    )
    answer = Answer(spans=(Span(0, 3, chain=1), Span(4, 7, chain=2)), chains=(one, two), field_values=values)
    assert tidied(chain_edits.merge(answer, 2, 1)).field_values == (values[0], FieldValue("id", "Q7", one.id))


def test_two_mentions_on_the_same_words_become_one_with_what_both_said():
    kept = Span(6, 9, attributes=(("case", "acc"),), note="a name")
    gone = Span(6, 9, attributes=(("case", "nom"), ("number", "sg")), note="or Anne?", unsure=True)
    (span,) = chain_edits.merge(answer_of([kept], [gone]), 2, 1).spans
    assert (span.id, span.attributes) == (kept.id, (("case", "acc"), ("number", "sg")))
    assert (span.note, span.unsure) == ("a name; or Anne?", True)


def test_a_chain_without_a_type_is_asked_the_fields_of_its_mentions_label():
    gender = Field("gender", subject=Subject.CHAIN, labels=("PER",), required=True)
    answer = answer_of([ME], [Span(6, 9, "PER"), SHE])
    assert [each.about.number for each in missing_values(answer, [gender])] == [2]
