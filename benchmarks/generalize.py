"""Time to generalise 1,000 examples of 20 conditions, beside the time to parse them."""

from __future__ import annotations

import random

from common import print_table, timed

import rulelearn
from rulelearn.data.readers.logic import read_logic

SUITS = ["clubs", "hearts", "spades", "diamonds"]


def flush(chance, is_positive):
    """Ten cards, all in the head."""
    suits = [chance.choice(SUITS)] * 10 if is_positive else SUITS[:2] + chance.choices(SUITS, k=8)
    cards = [f"c{n}" for n in chance.sample(range(99), 10)]
    facts = [f"suit({card}, {suit})" for card, suit in zip(cards, suits, strict=True)]
    facts += [f"rank({card}, {chance.choice('23456789JQK')})" for card in cards]
    return facts, f"flush({', '.join(cards)})"


def attributes(chance, is_positive):
    """One individual with 20 attributes, of which either of two pairs suffices."""
    while True:
        values = chance.choices("abc", k=20)
        if is_positive == (values[:2] == ["a", "b"] or values[5:7] == ["c", "c"]):
            return [f"p{n}(e, {value})" for n, value in enumerate(values)], "good(e)"


def train(chance, is_positive):
    """Five cars, none in the head; one must be short and closed."""
    kinds = chance.choices([("long", "open"), ("long", "closed"), ("short", "open")], k=5)
    kinds[0] = ("short", "closed") if is_positive else kinds[0]
    facts = []
    for number, (length, roof) in zip(chance.sample(range(99), 5), kinds, strict=True):
        car = f"car{number}"
        facts += [f"has(t, {car})", f"length({car}, {length})", f"roof({car}, {roof})"]
        facts += [f"wheels({car}, {chance.randint(2, 4)})"]
    return facts, "east(t)"


def text(make, share_negative):
    chance, lines = random.Random(0), []
    for _ in range(1000):
        is_positive = chance.random() >= share_negative
        facts, head = make(chance, is_positive)
        chance.shuffle(facts)
        lines.append(f"{' ∧ '.join(facts)} → {'' if is_positive else '¬'}{head}")
    return "\n".join(lines)


def measured(make, share_negative):
    written = text(make, share_negative)
    parsing, examples = timed(lambda: read_logic(written, ""), 3)
    learning, model = timed(lambda: rulelearn.learn(examples), 3)
    return make.__name__, f"{share_negative:.0%}", parsing, learning, len(model.rules)


if __name__ == "__main__":
    header = ["Examples", "Counter-examples", "Parse, s", "Generalise, s", "Rules"]
    cases = [(make, share) for make in (flush, attributes, train) for share in (0, 0.5)]
    print_table(header, (measured(*case) for case in cases))
