"""Short generated stories in CoNLL-2012 columns, which go through the same reader and features as a corpus."""

import re
from collections.abc import Iterator

import numpy as np

_STORIES = 24
_SENTENCES = 14
_PEOPLE = {
    "she": (("Anna", "Clara", "Edith", "Ingrid", "Maud", "Nora"), "Mrs.", ("she", "her", "her")),
    "he": (("Arthur", "Felix", "Hugh", "Jonas", "Osric", "Peter"), "Mr.", ("he", "him", "his")),
}
_SURNAMES = ("Ashby", "Birch", "Colley", "Dunmore", "Ellery", "Fenwick", "Garrow", "Holt")
_TRADES = ("doctor", "painter", "teacher", "lawyer", "cook", "clerk")
_PLACES = ("garden", "library", "harbour", "market", "station", "cottage")
# A and B are people, in the subject (0), object (1) or possessive (2) case. P is a place, X a passer-by, and
# I and YOU are A and B in A's speech.
_PLOTS = (
    "A0 met B1 at P .",
    "A0 walked to P and lost A2 key .",
    "A0 wrote to B1 about B2 journey .",
    "A0 waited , but B0 was late .",
    "Later A0 showed B1 A2 letters .",
    "A0 saw X near P .",
    "A0 thanked B1 , and B0 smiled .",
    "“ I have found YOUR book , ” said A0 to B1 .",
    "“ Will YOU come with ME to P ? ” A0 asked B1 .",
)
_SPOKEN = {"I": "A", "ME": "A", "YOU": "B", "YOUR": "B"}


def demo_lines(rng: np.random.Generator) -> Iterator[str]:
    for number in range(1, _STORIES + 1):
        yield f"#begin document (story_{number}); part 000"
        story = _Story(rng)
        for _ in range(_SENTENCES):
            for position, (word, brackets) in enumerate(story.sentence()):
                yield f"story_{number}\t0\t{position}\t{word if position else word[0].upper() + word[1:]}\t{brackets}"
            yield ""
        yield "#end document"


class _Story:
    """Entities 0 to 2 are people, 3 and 4 are places, and passers-by follow."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._genders = [str(gender) for gender in rng.permutation(["she", "he", rng.choice(["she", "he"])])]
        ranks = rng.permutation(6)
        self._names = [_PEOPLE[gender][0][rank] for gender, rank in zip(self._genders, ranks, strict=False)]
        self._surnames, self._trades, self._places = (rng.permutation(each) for each in (_SURNAMES, _TRADES, _PLACES))
        self._seen: set[int] = set()
        self._latest: dict[str, int] = {}
        self._passer_by = 4

    def sentence(self) -> Iterator[tuple[str, str]]:
        cast = dict(zip("AB", self._rng.permutation(3).tolist(), strict=False))
        for slot in _PLOTS[self._rng.integers(len(_PLOTS))].split():
            if slot in _SPOKEN:
                yield from _marked(slot if slot == "I" else slot.lower(), cast[_SPOKEN[slot]])
            elif re.fullmatch("[AB][012]", slot):
                yield from _marked(self._person(cast[slot[0]], int(slot[1])), cast[slot[0]])
            elif slot == "P":
                place = int(self._rng.integers(2))
                yield from _marked(f"the {self._places[place]}", 3 + place)
            elif slot == "X":
                self._passer_by += 1
                yield from _marked(f"a {self._rng.choice(['stranger', 'sailor', 'child'])}", self._passer_by)
            else:
                yield slot, "-"

    def _person(self, person: int, case: int) -> str:
        gender = self._genders[person]
        _, title, pronouns = _PEOPLE[gender]
        introduced, in_focus = person in self._seen, self._latest.get(gender) == person
        self._seen.add(person)
        self._latest[gender] = person
        # Now and then a pronoun is ambiguous, as in real text.
        if introduced and self._rng.random() < (0.8 if in_focus else 0.1):
            return pronouns[case]
        name, surname = self._names[person], self._surnames[person]
        forms = [name, name, f"{title} {surname}", f"the {self._trades[person]}"]
        phrase = forms[self._rng.integers(len(forms))] if introduced else f"{name} {surname}"
        return f"{phrase} 's" if case == 2 else phrase


def _marked(phrase: str, entity: int) -> Iterator[tuple[str, str]]:
    words = phrase.split()
    for position, word in enumerate(words):
        opens, closes = position == 0, position == len(words) - 1
        yield word, f"{'(' * opens}{entity}{')' * closes}" if opens or closes else "-"
