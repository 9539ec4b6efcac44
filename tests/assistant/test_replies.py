import pytest

from agenticvision.assistant.conversation.replies import Meaning, understand

MEANINGS = {
    Meaning.YES: "y; yes; Yes!; yess; yse; yep; yup; yeah sure; ok; OK.; okay go ahead; do it; "
    "go for it; yes please; sounds good; lgtm; aprove; 👍; yes, delete them; yes, all of them; "
    "that's fine; sure, why not",
    Meaning.YES_TO_ALL: "a; all; yes to all; approve all; ok do everything",
    Meaning.NO: "n; no; Nooo; nope; nah; no thanks; skip it; don't; do not do that; yeah no; "
    "not now; no, don't delete them; leave it",
    Meaning.CANCEL: "cancel; cancle; stop; never mind; forget it; no, cancel that; no to all",
    Meaning.UNCLEAR: "maybe; no, go ahead; ok?; hmm; not sure; yes wait; ...",
    Meaning.CHANGE: "yes but only the dark ones; ok, except the test set; no, only cam01; "
    "keep vessel as it is; no person boxes; yes, not the trucks; can you only do batch A?; "
    "export as voc instead; don't touch the test set; yes just the first 5; as yolo; "
    "yellow cars only",
    Meaning.QUESTION: "how many are there; why?; wait, which ones?; is that safe; "
    "can you tell me how many cars there are?; show me the trucks",
    Meaning.ADDITION: "yes and then export it; then split",
    Meaning.OTHER: "export as yolo; yellow cars; can you remove the duplicates?; note this",
}


@pytest.mark.parametrize(("meaning", "texts"), MEANINGS.items())
def test_what_is_meant(meaning, texts):
    meant = {text: understand(text, ["delete"]).meaning for text in texts.split("; ")}
    assert {text: other for text, other in meant.items() if other is not meaning} == {}


@pytest.mark.parametrize(
    ("typed", "change"),
    [("Yes, but only the dark ones", "only the dark ones"), ("no boats", "no boats")],
)
def test_a_change_loses_only_its_opening(typed, change):
    assert understand(typed).text == change


def test_yes_with_another_verb_is_no_yes():
    assert not understand("yes, export them", ["delete"]).is_verdict
