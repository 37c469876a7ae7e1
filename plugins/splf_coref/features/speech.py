"""Turns of speech: who is talking decides what "I" and "you" mean."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from splf_coref.documents import Token
from splf_coref.features import lexicon
from splf_coref.features.mentions import Profile

_DOUBLE = (frozenset(("“", "``", "«", "“‘")), frozenset(("”", "''", "»", "’”")), '"')
_SINGLE = (frozenset(("‘", "`")), frozenset(("’",)), "'")
_PAUSES = frozenset((",", ".", "!", "?", ";", ":", "--", "—", "...", "-"))
# Narration of more tokens than this between two quotations ends a conversation.
_CONVERSATION_GAP = 80


@dataclass(slots=True)
class Turn:
    """What one speaker says at a stretch. ``speaker`` is the mention that the narration credits with it, or -1.

    ``lead`` is the last subject in the narration since the turn before, or -1.
    """

    conversation: int
    speaker: int
    lead: int


@dataclass(frozen=True)
class Speech:
    """The turns, and for each mention its turn (-1 in narration) and how many turns began before it."""

    turns: list[Turn]
    turn_of: list[int]
    turns_before: list[int]


def find_speech(tokens: Sequence[Token], profiles: list[Profile]) -> Speech:
    quotations = _quotations(tokens)
    starts = [start for start, _ in quotations]
    begun = [bisect.bisect_left(starts, profile.start) for profile in profiles]
    inside = [count > 0 and p.start < quotations[count - 1][1] for count, p in zip(begun, profiles, strict=True)]
    narrated: list[list[int]] = [[] for _ in range(len(quotations) + 1)]
    for index, profile in enumerate(profiles):
        if not inside[index] and profile.outer < 0 and profile.sort in ("?", *lexicon.ANIMATE):
            narrated[begun[index]].append(index)

    turns: list[Turn] = []
    turn_numbers = [-1]
    last_end, last_tag = -1, -1
    for number, (start, end) in enumerate(quotations):
        subjects = [index for index in narrated[number] if profiles[index].role == "nsubj"]
        tag = _tag_after(tokens, profiles, narrated[number + 1], end)
        introducers = [index for index in subjects if profiles[index].sentence == tokens[start].sentence]
        introducer = introducers[0] if introducers and tokens[start - 1].word in (",", ":", "--", "—") else -1
        gap = start - last_end - 1
        resumed = last_tag >= 0 and tokens[start - 1].sentence - profiles[last_tag].sentence <= (tag < 0)
        # After a question and a full stop, the next quotation is more likely the answer.
        resumed = resumed and (tokens[last_end - 1].word, tokens[start - 1].word) != ("?", ".")
        if turns and (gap < 0 or (resumed and (tag < 0 or introducer >= 0))):
            turns[-1].speaker = tag if turns[-1].speaker < 0 else turns[-1].speaker
        else:
            conversation = turns[-1].conversation + (gap > _CONVERSATION_GAP) if turns else 0
            leads = [
                index for index in subjects if last_tag < 0 or profiles[index].sentence > profiles[last_tag].sentence
            ]
            turns.append(Turn(conversation, tag if tag >= 0 else introducer, leads[-1] if leads else -1))
        turn_numbers.append(len(turns) - 1)
        last_end, last_tag = end, tag
    turn_of = [turn_numbers[count] if quoted else -1 for count, quoted in zip(begun, inside, strict=True)]
    return Speech(turns, turn_of, [turn_numbers[count] + 1 for count in begun])


def _quotations(tokens: Sequence[Token]) -> list[tuple[int, int]]:
    """The positions of each quotation's marks. One that runs over paragraphs ends where its next mark opens."""
    numbers = [token.sentence for token in tokens]
    sentences = [list(group) for _, group in itertools.groupby(range(len(tokens)), numbers.__getitem__)]
    firsts = [tokens[sentence[0]].word for sentence in sentences if len(sentence) > 1]
    style = max(_DOUBLE, _SINGLE, key=lambda marks: sum(word in marks[0] or word == marks[2] for word in firsts))
    opening, closing, straight = style
    quotations: list[tuple[int, int]] = []
    start, marks = None, {*opening, *closing, straight}
    for sentence in sentences:
        for position in [at for at in sentence if tokens[at].word in marks]:
            word, paused = tokens[position].word, tokens[position - 1].word in _PAUSES
            first, last = position == sentence[0], position == sentence[-1]
            opens = word in opening or (word == straight and not last and (first or start is None))
            closes = word in closing or word == straight
            if style is _SINGLE and word not in opening and not (paused or first):
                continue  # An apostrophe.
            if start is not None and (opens or closes):
                quotations.append((start, position))
            if opens or closes:
                start = position if opens else None
    if start is not None:
        quotations.append((start, len(tokens)))
    # A few words in marks in the middle of a sentence are a title or a phrase, not speech.
    return [(start, end) for start, end in quotations if end - start > 6 or not tokens[start - 1].word.isalnum()]


def _tag_after(tokens: Sequence[Token], profiles: list[Profile], following: list[int], end: int) -> int:
    """The speaker in a tag such as 'said Anne' or 'she went on' just after a quotation."""
    if not following or profiles[following[0]].start > end + 4:
        return -1
    profile = profiles[following[0]]
    near = [*tokens[end + 1 : profile.start], *tokens[profile.end + 1 : profile.end + 3]]
    spoke = any(token.word in lexicon.SPEECH_VERBS for token in near)
    runs_on = tokens[end - 1].word == "," or tokens[end + 1].word.islower()
    return following[0] if runs_on or (spoke and tokens[end - 1].word != ".") else -1
