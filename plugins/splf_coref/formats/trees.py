"""Heads and grammatical roles from the parse column of CoNLL-2012."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from splf_coref.documents import Token

_ROLES = {"S": "nsubj", "SQ": "nsubj", "SINV": "nsubj", "VP": "obj", "PP": "obl", "NP": "nmod"}
_NOMINAL = ("NN", "NP", "NML", "PRP", "CD")


class _Node(NamedTuple):
    label: str
    head: int


def attach_tree(tokens: Sequence[Token], first: int, bits: Sequence[str]) -> None:
    """Give the tokens from `first` on their parents and roles. Cells that hold no tree change nothing."""
    stack: list[tuple[str, list[_Node]]] = []
    for position, bit in enumerate(bits, first):
        opening, star, closing = bit.partition("*")
        stack.extend((label, []) for label in re.findall(r"\(([^(]+)", opening))
        if not star or not stack:
            return
        stack[-1][1].append(_Node(tokens[position].tag, position))
        for _ in range(min(closing.count(")"), len(stack))):
            label, children = stack.pop()
            head = _head(label, children)
            for child in children:
                if child.head != head:
                    tokens[child.head].parent = head
                    tokens[child.head].role = _role(label, child, tokens)
            if stack:
                stack[-1][1].append(_Node(label, head))


def _head(label: str, children: list[_Node]) -> int:
    if label in ("NP", "NML"):
        nouns = [child for child in children if child.label.startswith("NN")]
        phrases = [child for child in children if child.label.startswith(_NOMINAL)]
        return nouns[-1].head if nouns else phrases[0].head if phrases else children[-1].head
    verbs = [child for child in children if child.label.startswith(("VP", "VB", "MD"))]
    return (verbs or children)[0].head


def _role(label: str, child: _Node, tokens: Sequence[Token]) -> str:
    if child.label == "PRP$":
        return "nmod:poss"
    if child.label == "NP":
        return _ROLES.get(label, "dep")
    return "punct" if not tokens[child.head].word[:1].isalnum() else "dep"
