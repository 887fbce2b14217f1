from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.link_decisions import LinkDecision
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.team.adjudication import Adjudication
from evalstudio.annotations.team.differences import same_marks
from evalstudio.annotations.team.disputes import Dispute
from evalstudio.annotations.team.links import LinkDispute
from evalstudio.annotations.team.record import changed_by, credits_of, flag_change
from evalstudio.core.datasets import Layer, Role
from tests.team import at, chained, chains_of, marked, spans_of

NEWS = "Mira Osei left the Bank of Accra for Lyon in May ."
ENTITIES = {
    "ana": marked(NEWS, "Mira Osei/PER", "Bank of Accra/ORG", "Accra/LOC", "Lyon/LOC"),
    "ben": marked(NEWS, "Mira Osei/PER", "Bank of Accra/ORG", "Lyon/ORG", "May/PER"),
    "cy": marked(NEWS, "Mira Osei/PER", "the Bank of Accra/ORG", "Accra/LOC", "Lyon/PER"),
}
STORY = "Mira met Lena . She smiled , and her dog barked . It ran to Mira ."


def shown(place):
    return [
        (version.annotation.text(NEWS), version.annotation.label, *version.supporters)
        for version in place.options
    ]


def test_rival_versions_form_one_dispute_and_nested_spans_do_not():
    assert [shown(place) for place in Adjudication(ENTITIES, NO_ANSWER).open] == [
        [("Bank of Accra", "ORG", "ana", "ben"), ("the Bank of Accra", "ORG", "cy")],
        [("Accra", "LOC", "ana", "cy")],
        [("Lyon", "LOC", "ana"), ("Lyon", "ORG", "ben"), ("Lyon", "PER", "cy")],
        [("May", "PER", "ben")],
    ]


def test_accepting_what_all_agree_on_records_who_did():
    gold = Adjudication(ENTITIES, NO_ANSWER).accept_agreed()
    assert gold.spans == (at(NEWS, "Mira Osei", "PER"),)
    assert credits_of(gold) == {gold.spans[0].id: "ana, ben, cy"}
    assert gold.status is Status.IN_PROGRESS


def test_a_majority_leaves_ties_and_lone_spans_to_the_adjudicator():
    work = Adjudication(ENTITIES, NO_ANSWER)
    work = work.after(work.accept_agreed(by_majority=True))
    assert spans_of(NEWS, work.gold) == ["Mira Osei/PER", "Bank of Accra/ORG", "Accra/LOC"]
    assert [span.text(NEWS) for span in work.gold.rejected] == ["the Bank of Accra"]
    assert [shown(place)[0][0] for place in work.open] == ["Lyon", "May"]


def test_half_is_no_majority():
    work = Adjudication({"ana": marked(NEWS, "Lyon/LOC"), "ben": marked(NEWS)}, NO_ANSWER)
    assert work.accept_agreed(by_majority=True).spans == ()


def test_decisions_are_remembered_and_outlast_a_majority():
    work = Adjudication(ENTITIES, NO_ANSWER, "dee")
    work = work.after(work.take(work.open[0], 1))
    work = work.after(work.reject(work.open[0]))
    work = work.after(work.accept_agreed(by_majority=True))
    work = work.after(work.edit(work.open[0], at(NEWS, "for Lyon", "LOC")))
    assert not work.gold.done
    gold = work.reject(work.open[0])
    assert spans_of(NEWS, gold) == ["Mira Osei/PER", "the Bank of Accra/ORG", "for Lyon/LOC"]
    assert [credits_of(gold)[span.id] for span in gold.spans] == ["ana, ben, cy", "cy", "edited by dee"]
    assert gold.done


def test_a_decision_can_be_changed():
    work = Adjudication(ENTITIES, NO_ANSWER)
    work = work.after(work.edit(work.disputes[2], at(NEWS, "for Lyon", "LOC")))
    gold = work.take(work.disputes[2], 1)
    assert spans_of(NEWS, gold) == ["Mira Osei/PER", "Lyon/ORG"]


def test_attributes_are_disputed_too():
    spans = [at(NEWS, "Lyon", "LOC", attributes=(("use", use),)) for use in ("literal", "team")]
    work = Adjudication({"ana": Answer(spans=(spans[0],)), "ben": Answer(spans=(spans[1],))}, NO_ANSWER)
    assert [len(place.options) for place in work.open] == [2]


def test_a_later_change_flags_the_item_and_reopens_only_what_it_touches():
    work = Adjudication(ENTITIES, NO_ANSWER)
    while work.open:
        work = work.after(work.take(work.open[0], 0))
    assert (
        flag_change(
            work.gold, Layer("cy", Role.ANNOTATOR), ENTITIES["cy"], replace(ENTITIES["cy"], note="hard")
        )
        == work.gold
    )
    later = marked(NEWS, "Mira Osei/PER", "the Bank of Accra/ORG", "Lyon/PER")
    gold = flag_change(work.gold, Layer("cy", Role.ANNOTATOR), ENTITIES["cy"], later)
    assert (gold.status, changed_by(gold)) == (Status.FLAGGED, ["cy"])
    work = Adjudication({**ENTITIES, "cy": later}, gold)
    assert [shown(place) for place in work.open] == [[("Accra", "LOC", "ana")]]
    gold = work.take(work.open[0], 0)
    assert (gold.status, changed_by(gold)) == (Status.DONE, [])


def test_a_latecomer_flags_an_item_only_by_differing():
    gold = Adjudication({"ana": ENTITIES["ana"]}, NO_ANSWER).accept_agreed()
    assert flag_change(gold, Layer("ben", Role.ANNOTATOR), NO_ANSWER, ENTITIES["ana"]).done
    assert flag_change(
        gold, Layer("ben", Role.ANNOTATOR), NO_ANSWER, replace(ENTITIES["ben"], status=Status.IN_PROGRESS)
    ).done
    assert (
        flag_change(gold, Layer("ben", Role.ANNOTATOR), NO_ANSWER, ENTITIES["ben"]).status is Status.FLAGGED
    )


def test_mentions_come_before_links():
    answers = {
        "ana": chained(STORY, "Mira, She, her, Mira#2", "Lena", "her dog, It"),
        "ben": chained(STORY, "Mira, Mira#2", "Lena, She, her", "dog, It"),
    }
    work = Adjudication(answers, NO_ANSWER)
    assert [type(dispute) for dispute in work.open] == [Dispute]
    assert [version.annotation.text(STORY) for version in work.open[0].options] == ["her dog", "dog"]
    work = work.after(work.take(work.open[0], 0))
    (link,) = work.open
    assert isinstance(link, LinkDispute)
    assert link.mention.text(STORY) == "She"
    options = [([span.text(STORY) for span in option.earlier], option.supporters) for option in link.options]
    assert options == [(["Mira"], ("ana",)), (["Lena"], ("ben",)), ([], ())]
    gold = work.take(link, 1)
    assert chains_of(STORY, gold) == ["Mira, Mira", "Lena, She, her", "her dog, It"]
    lena, she = (span.id for span in gold.spans[1:3])
    assert gold.link_decisions == (LinkDecision(she, lena, ("ben",)),)
    assert gold.done
    work = work.after(gold)
    assert chains_of(STORY, work.take(work.disputes[-1], 0)) == [
        "Mira, She, her, Mira",
        "Lena",
        "her dog, It",
    ]


def test_a_majority_settles_links():
    one, other = chained(STORY, "Mira, She", "Lena"), chained(STORY, "Mira", "Lena, She")
    work = Adjudication({"ana": one, "ben": other, "cy": other}, NO_ANSWER)
    assert not work.accept_agreed().done
    gold = work.accept_agreed(by_majority=True)
    assert (chains_of(STORY, gold), gold.done) == (["Mira", "Lena, She"], True)


def test_someone_who_missed_a_mention_has_no_vote_on_links_to_it():
    work = Adjudication(
        {"ana": chained(STORY, "Lena, She, her"), "ben": chained(STORY, "She, her")}, NO_ANSWER
    )
    gold = work.take(work.open[0], 0)
    assert (chains_of(STORY, gold), gold.done) == (["Lena, She, her"], True)


def test_chains_edited_by_hand_outlast_a_later_decision():
    first = chained(STORY, "Mira", "Lena, She")
    gold = Adjudication({"ana": first, "ben": first}, NO_ANSWER).accept_agreed()
    gold = replace(
        gold, spans=ordered(replace(s, chain=1) if s.text(STORY) == "She" else s for s in gold.spans)
    )
    later = chained(STORY, "Mira", "Lena, She", "It")
    work = Adjudication(
        {"ana": first, "ben": later}, flag_change(gold, Layer("ben", Role.ANNOTATOR), first, later)
    )
    assert chains_of(STORY, work.take(work.open[0], 0)) == ["Mira, She", "Lena", "It"]


def test_chain_names_and_split_antecedents_reach_the_gold():
    chains = (Chain(1, "Lena"), Chain(2, "Mira", "person"), Chain(3, antecedents=(1, 2)))
    answer = replace(chained(STORY, "Lena", "Mira", "She"), chains=chains)
    gold = Adjudication({"ana": answer, "ben": answer}, NO_ANSWER).accept_agreed()
    assert gold.chains == (Chain(1, "Mira", "person"), Chain(2, "Lena"), Chain(3, antecedents=(1, 2)))


extents = st.tuples(st.integers(0, 8), st.integers(1, 3)).map(lambda e: (e[0], e[0] + e[1]))
groupings = st.dictionaries(extents, st.integers(1, 3), max_size=6)


def answer_from(grouping, chains):
    spans = (Span(*extent, chain=n) if chains else Span(*extent, str(n)) for extent, n in grouping.items())
    return Answer(spans=ordered(spans))


@given(st.lists(groupings, min_size=2, max_size=4), st.booleans())
def test_always_siding_with_one_annotator_gives_their_answer(drawn, chains):
    answers = {f"person {index}": answer_from(grouping, chains) for index, grouping in enumerate(drawn)}
    work = Adjudication(answers, NO_ANSWER)
    work = work.after(work.accept_agreed())
    for _ in range(60):
        if not work.open:
            break
        dispute = work.open[0]
        theirs = [index for index, option in enumerate(dispute.options) if "person 0" in option.supporters]
        work = work.after(work.take(dispute, theirs[0]) if theirs else work.reject(dispute))
    assert work.gold.done
    assert same_marks(work.gold, answers["person 0"])


def test_links_follow_a_majority_once_the_last_mention_is_decided():
    text = "Mira met Lena . She smiled at Tom ."
    answers = {
        "ana": chained(text, "Mira, She", "Lena", "Tom"),
        "ben": chained(text, "Mira", "Lena, She"),
        "cy": chained(text, "Mira", "Lena, She"),
    }
    work = Adjudication(answers, NO_ANSWER)
    work = work.after(work.accept_agreed(by_majority=True))
    (tom,) = work.open
    gold = work.take(tom, 0)
    assert (chains_of(text, gold), gold.done) == (["Mira", "Lena, She", "Tom"], True)


def test_confirming_a_mention_again_decides_nothing_about_its_link():
    answers = {
        "ana": chained(STORY, "Mira, She", "Lena"),
        "ben": chained(STORY, "Mira", "Lena, She"),
        "cy": chained(STORY, "Mira", "Lena"),
    }
    work = Adjudication(answers, NO_ANSWER)
    for _ in range(2):
        work = work.after(work.take(work.disputes[0], 0))
        assert [link.mention.text(STORY) for link in work.open] == ["She"]


def test_a_chains_name_goes_with_its_first_mention():
    named = replace(chained(STORY, "Mira", "Lena, She"), chains=(Chain(1), Chain(2, "Lena")))
    work = Adjudication({"ana": chained(STORY, "Mira, She", "Lena"), "ben": named}, NO_ANSWER)
    assert [chain.name for chain in work.take(work.open[0], 0).chains] == ["", "Lena"]
