"""Only what was meant is forgotten, in any script. Where that is unclear, a person decides."""

import json
import random

import pexpect
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.base.errors import OmegaError
from appliance.base.text import one_line
from appliance.core.erasure.matcher import texts_in, texts_in_json
from appliance.core.erasure.phrases import Fit, Phrase
from tests.harness import call
from tests.memory.test_forgetting import reading


def said(memory):
    return memory.omega.rows("SELECT message ->> 'text' FROM turns ORDER BY id DESC LIMIT 1")[0][0]


def notes(memory):
    return [note["text"] for note in memory("memory list")["notes"]]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("Насос, который стоит в подвале", "кот"),
        ("المكتبة مغلقة اليوم", "كتب"),
        ("पानी की कमी है", "कम"),
        ("यह किताब है", "ताब"),
        ("Das Öl ist im Kühlhaus", "hlhaus"),
        ("Le cafe\u0301 est ferme\u0301", "cafe"),
        ("Hold it at 73.58219 bar", "58219"),
        ("压力是٣٫٧٥", "٧٥"),
    ],
)
def test_a_part_of_a_word_or_number_names_nothing(memory, text, typed):
    memory.add(text)
    memory.say(text, "Noted.")
    with pytest.raises(OmegaError, match="No note"):
        memory("memory erase", what=typed, every=True, yes=True)
    assert notes(memory) == [text] and said(memory) == text


@pytest.mark.parametrize(
    ("text", "typed", "left"),
    [
        ("Кот, который спит", "кот", "[forgotten], который спит"),
        ("कम पानी, कमी नहीं", "कम पानी", "[forgotten], कमी नहीं"),
        ("هذا قلم وليس القلم", "قلم", "هذا [forgotten] وليس القلم"),
        ("密码是hunter2吗", "hunter2", "密码是[forgotten]吗"),
        ("他说保险箱的密码在抽屉里了", "保险箱的密码在抽屉里", "他说[forgotten]了"),
        ("Zoe\u0308 left", "Zoë", "[forgotten] left"),
        (r'{"a": "x\nGrüße aus Köln"}', "Grüße aus Köln", r'{"a": "x\n[forgotten]"}'),
    ],
)
def test_whole_words_go_unasked(memory, text, typed, left):
    memory.say(text, "Noted.")
    memory("memory erase", what=typed)
    assert said(memory) == left


@pytest.mark.parametrize(
    ("text", "typed"),
    [("東京都に住んでいます", "京都"), ("ตากลมอยู่", "ตา"), ("Backups go to vault-2", "vault"), ("Take 8 screws", "8")],
)
def test_a_doubtful_place_is_shown_and_goes_only_with_a_yes(memory, text, typed):
    memory.add(text)
    memory.say(text, "Noted.")
    refusal = memory.omega.run("ctl", "memory", "forget", typed, "--all", code=1).stderr
    assert text in refusal and "--yes" in refusal and "notes 1" in refusal
    assert text in memory.say(f"/forget {typed}")
    assert notes(memory) == [text] and said(memory) == text
    assert "Notes forgotten: 1" in memory.say(f"/forget {typed} --yes")
    assert notes(memory) == [] and said(memory) == "[forgotten]"


def test_a_terminal_is_asked(memory):
    memory.add("大阪府に行く")
    for answer, left in (("n", 1), ("y", 0)):
        asking = pexpect.spawn(memory.omega.program, ["ctl", "memory", "forget", "大阪"], env=memory.omega.env)
        asking.expect_exact("[y/N]")
        asking.sendline(answer)
        asking.expect(pexpect.EOF)
        asking.close()
        assert (asking.exitstatus, len(notes(memory))) == (left, left)


@pytest.mark.parametrize(("note", "text"), [("5", "Set 3.5 bar on 5 pumps"), ("京都", "東京都に行く")])
def test_a_short_note_goes_by_its_id_and_leaves_the_history_alone(memory, note, text):
    memory.say(text, "Noted.")
    (key,) = memory.add(note)
    report = memory.omega.ctl("memory", "forget", key)
    assert report["forgotten"] == 1 and said(memory) == text
    assert any("may mean something else" in place for place in report["remains"])


def test_the_model_may_not_forget_a_doubtful_note(memory):
    memory.add("北海道大学で働く")
    (refusal,) = memory.use(call("forget", text="海道"))
    assert "give its id" in refusal and len(notes(memory)) == 1


def test_what_will_go_is_said_beforehand_and_is_what_goes(own):
    memory = own()
    text = "Since the flood the cellar is damp."
    steps = (call("remember", text=text), call("ask", statement="(--> cellar damp)"))
    memory.use(reading("(--> cellar damp)", "the cellar is damp"), *steps, saying=text)
    key = memory("memory list")["notes"][0]["id"]
    counts = {"notes": 1, "beliefs": 1, "quotes in receipts": 1, "turns": 1, "journal payloads": 2}
    assert memory.omega.ctl("memory", "forget", key, "--dry-run")["plan"]["counts"] == counts
    assert "Beliefs that go with it: b1" in memory.say(f"/forget {key}")
    assert memory("sessions erase", session="1", dry_run=True)["plan"]["counts"]["turns"] == 1
    assert notes(memory) == [text] and said(memory) == text
    assert memory("memory erase", what=key)["erased"] == counts


def test_a_phrase_is_found_whole_or_shortened_but_never_within_a_word():
    chance = random.Random(1)
    for letters in ("abcxyzé", "абвгдй", "كتبمل", "कमलनप", "αβσω"):
        for _ in range(100):
            words = ["".join(chance.choices(letters, k=chance.randint(4, 9))) for _ in range(chance.randint(1, 12))]
            phrase = Phrase(" ".join(words))
            assert phrase.fit_in("(" + "\n ".join(words).upper() + ").") is Fit.SURE
            assert phrase.fit_in(f"- {one_line(phrase.text, chance.randint(31, 60))}") is Fit.SURE
            assert phrase.fit_in(letters[0] + phrase.text) is Fit.INSIDE
            assert phrase.fit_in(phrase.text + letters[0]) is Fit.INSIDE


awkward_texts = st.text('a":,\\ \nя🙂')
json_values = st.recursive(
    st.none() | st.integers() | awkward_texts, lambda inner: st.lists(inner) | st.dictionaries(awkward_texts, inner)
)


@given(json_values, st.booleans())
def test_unparsed_json_gives_the_same_texts(value, ensure_ascii):
    assert list(texts_in_json(json.dumps(value, ensure_ascii=ensure_ascii))) == list(texts_in(value))
