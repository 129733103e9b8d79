"""Plants a random target in a random world of about 20,000 facts.

A second world, with other individuals, holds the test examples. Half of the negatives are near
misses: they fail just one of a planted rule's conditions.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from itertools import count

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog import derive
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import Atom, Comparison, Membership, Not, variables
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Variable

KINDS = (
    "chain", "tree", "cycle", "long", "several rules", "constant", "value set", "threshold",
    "comparison", "unequal", "negation", "ancestor", "guarded reach", "spreading",
)  # fmt: skip
HARDSHIPS = ("none", "noise", "uneven", "noise and uneven", "positives alone")

TYPES = {"person": 800, "thing": 500}
COLOURS = ("red", "green", "blue", "white", "black", "grey")
IRRELEVANT = 30
A, B = Variable("a"), Variable("b")


@dataclass(frozen=True)
class Signature:
    """A predicate of the world. `density` is its number of facts for each individual."""

    name: str
    kind: str
    owner: str
    other: str = ""
    density: float = 1.0


@dataclass
class Planted:
    kind: str
    hardship: str
    rules: RuleSet
    train: Facts
    test: Facts


def vocabulary(rng):
    """The predicates that targets may use, and the irrelevant ones."""
    pairs = [("person", "person")] * 2 + [("person", "thing"), ("thing", "thing")]
    core = [("link", a, b, rng.uniform(1.3, 2.2)) for a, b in pairs]
    core += [("descent", "person", "person", 1.4)]
    for owner in TYPES:
        core += [(kind, owner, "", 1.0) for kind in ("colour", "number")]
        core += [("flag", owner, "", rng.uniform(0.35, 0.65)) for _ in range(2)]
    kinds = ["link", "link", "flag", "colour", "number"]
    extra = [
        (rng.choice(kinds), *rng.choices(list(TYPES), k=2), rng.uniform(0.2, 0.8))
        for _ in range(IRRELEVANT)
    ]
    names = rng.sample(range(100), len(core) + len(extra))
    signatures = [Signature(f"p{n}", *rest) for n, rest in zip(names, core + extra, strict=True)]
    return signatures[: len(core)], sorted(signatures, key=lambda signature: signature.name)


def world(rng, signatures, numbered, tag):
    """The individuals by type, and random facts about them."""
    numbers = count(1 if tag == "a" else 5001)
    people = {
        kind: [next(numbers) if numbered else f"{kind}_{tag}{i}" for i in range(size)]
        for kind, size in TYPES.items()
    }
    atoms = [Atom(kind, (one,)) for kind, group in people.items() for one in group]
    for s in signatures:
        owners = people[s.owner]
        size = round(s.density * len(owners))
        if s.kind == "link":
            rows = [(rng.choice(owners), rng.choice(people[s.other])) for _ in range(size)]
        elif s.kind == "descent":  # Families of 40, in which links only lead onward.
            places = ((rng.randrange(0, len(owners), 40), rng.randrange(39)) for _ in range(size))
            rows = [(owners[f + i], owners[f + min(39, i + rng.randint(1, 8))]) for f, i in places]
        else:
            rows = [(one, *_value(rng, s)) for one in rng.sample(owners, size)]
        atoms += [Atom(s.name, row) for row in rows]
    return people, atoms


def _value(rng, signature):
    if signature.kind == "number":
        is_whole = int(signature.name[1:]) % 2
        return (rng.randrange(100) if is_whole else round(rng.uniform(0, 100), 2),)
    return (rng.choice(COLOURS),) if signature.kind == "colour" else ()


@dataclass
class Body:
    """A rule's conditions as they grow. `units` groups those that a near miss fails together."""

    rng: random.Random
    core: list[Signature]
    types: dict[Variable, str]
    units: list[tuple] = field(default_factory=list)
    names: count = field(default_factory=count)

    def fresh(self):
        return Variable(f"v{next(self.names)}")

    def pick(self, kind, variable):
        fitting = [s for s in self.core if s.kind == kind and s.owner == self.types[variable]]
        return self.rng.choice(fitting).name

    def link(self, start, end=None):
        """An atom from one variable to another, by default a new one."""
        ways = [
            (s.name, ends[::turn], turn)
            for s in self.core
            if s.kind in ("link", "descent")
            for ends in [(s.owner, s.other)]
            for turn in (1, -1)
        ]
        fitting = [
            way
            for way in ways
            if way[1][0] == self.types[start] and self.types.get(end, way[1][1]) == way[1][1]
        ]
        name, (_, reached), turn = self.rng.choice(fitting)
        end = end or self.fresh()
        self.types[end] = reached
        return Atom(name, (start, end)[::turn]), end

    def walk(self, start, length, end=None):
        for step in range(length):
            atom, start = self.link(start, end if step == length - 1 else None)
            self.units.append((atom,))
        return start

    def test(self, kind, x):
        rng, v, w = self.rng, self.fresh(), self.fresh()
        others = [y for y in self.types if y != x and self.types[y] == self.types[x]]
        match kind:
            case "constant":
                unit = (Atom(self.pick("colour", x), (x, rng.choice(COLOURS))),)
            case "value set":
                values = tuple(rng.sample(COLOURS, rng.randint(2, 4)))
                unit = (Membership(Atom(self.pick("colour", x), (x,)), values),)
            case "threshold":
                sign, cut = rng.choice(["<=", ">"]), rng.randint(25, 75)
                unit = (Comparison(Atom(self.pick("number", x), (x,)), sign, cut),)
            case "comparison" | "unequal" | "same" if others:
                y, name = (
                    rng.choice(others),
                    self.pick("number" if kind == "comparison" else "colour", x),
                )
                sign = {"comparison": "<", "unequal": "!=", "same": "="}[kind]
                unit = (Atom(name, (x, v)), Atom(name, (y, w)), Comparison(v, sign, w))
            case "negation":
                unit = (Not(rng.choice([Atom(self.pick("flag", x), (x,)), self.denied_link(x)])),)
            case _:
                unit = (Atom(self.pick("flag", x), (x,)),)
        self.units.append(unit)

    def denied_link(self, x):
        atom, end = self.link(x)
        del self.types[end]
        return atom

    def size(self):
        return sum(map(len, self.units))


def flat_body(rng, core, kind, arity):
    """The units of one rule of a kind, with at most eight conditions."""
    body = Body(rng, core, dict.fromkeys((A, B)[:arity], "person"))
    if kind == "unequal" and arity == 2:  # Like siblings.
        atom, middle = body.link(A)
        twin = Atom(atom.predicate, tuple(B if t == A else middle for t in atom.arguments))
        body.units += [(atom,), (twin,), (Comparison(A, "!=", B),)]
    elif arity == 2:
        body.walk(A, rng.randint(3, 4) if kind == "chain" else rng.randint(1, 3), B)
    if kind == "cycle":
        end = body.walk(A, rng.randint(1, 2))
        body.test("same", end)
    elif kind in ("tree", "long") or arity == 1:
        for _ in range(2 if kind in ("tree", "long") else 1):
            body.test("flag", body.walk(rng.choice(list(body.types)), rng.randint(1, 2)))
    wanted = {"long": rng.randint(7, 8), "chain": 0, "tree": 0}.get(kind, rng.randint(2, 5))
    if kind in ("constant", "value set", "threshold", "comparison", "negation", "unequal"):
        body.test(kind, rng.choice(list(body.types)))
    while body.size() < wanted:
        body.test(
            rng.choice(["flag", "flag", "negation", "threshold", "value set"]),
            rng.choice(list(body.types)),
        )
    return body.units


def program(rng, core, kind, arity):
    """The head, and each rule as a list of units."""
    c = Variable("c")
    descent = next(s.name for s in core if s.kind == "descent")
    flag, other = rng.sample([s.name for s in core if s.kind == "flag" and s.owner == "person"], 2)
    colour = next(s.name for s in core if s.kind == "colour" and s.owner == "person")
    if kind == "spreading":
        seed = [(Atom(colour, (A, rng.choice(COLOURS))),)]
        step = [(Atom(descent, (c, A)),), (Atom("target", (c,)),)]
        return Atom("target", (A,)), [seed, step + [(Atom(other, (A,)),)] * rng.randint(0, 1)]
    if kind in ("ancestor", "guarded reach"):
        step = [(Atom(descent, (A, c)),), (Atom("target", (c, B)),)]
        guards = [Atom(flag, (c,)), Not(Atom(flag, (c,))), Not(Atom(colour, (c, "red")))]
        step += [(rng.choice(guards),)] * (kind == "guarded reach")
        return Atom("target", (A, B)), [[(Atom(descent, (A, B)),)], step]
    head = Atom("target", (A, B)[:arity])
    if kind == "several rules":
        simple = ("constant", "threshold", "negation", "flag")
        return head, [
            flat_body(rng, core, rng.choice(simple), arity) for _ in range(rng.randint(2, 3))
        ]
    return head, [flat_body(rng, core, kind, arity)]


def rule_set(head, rules):
    """The rules, with a type for any head variable that a dropped unit left unbound."""
    bodies = [tuple(condition for unit in units for condition in unit) for units in rules]
    typed = (
        (*(Atom("person", (v,)) for v in head.arguments if v not in bound_variables(body)), *body)
        for body in bodies
    )
    return RuleSet(tuple(Rule(body, head) for body in typed))


def consequences(head, rules, facts):
    return sorted(atom.arguments for atom in derive(rule_set(head, rules), facts).atoms())


def near_misses(head, rules, facts, positives):
    """For each unit, the facts that follow once it is dropped. None if one makes no difference."""
    misses = []
    for number, units in enumerate(rules):
        others = rules[:number] + rules[number + 1 :]
        if others and len(consequences(head, others, facts)) > 0.85 * len(positives):
            return None
        for place in range(len(units)):
            rest = units[:place] + units[place + 1 :]
            if _is_connected(head, rest):
                found = [
                    row
                    for row in consequences(head, [*others, rest], facts)
                    if row not in positives
                ]
                if len(found) < 15:
                    return None
                misses.append(found)
    return misses


def _is_connected(head, units):
    """Whether the links still join every variable to the head's first."""
    conditions = [condition for unit in units for condition in unit]
    links = [set(variables([c])) for c in conditions if isinstance(c, Atom)]
    reached = {A}
    for _ in links:
        reached = reached.union(*(link for link in links if link & reached))
    needed = {v for c in conditions for v in variables([c])[: 1 if isinstance(c, Not) else None]}
    return needed | set(head.arguments) <= reached or not conditions


def examples(rng, head, rules, people, facts, negatives_each):
    positives = consequences(head, rules, facts)
    stated = set(positives)
    most = len(people["person"]) * 0.6 if len(head.arguments) == 1 else 20_000
    if not 80 <= len(positives) <= most:
        return None
    if (misses := near_misses(head, rules, facts, stated)) is None:
        return None
    chosen = rng.sample(positives, min(len(positives), 100 if negatives_each > 2 else 400))
    negatives = {}
    for found in misses:
        negatives |= dict.fromkeys(
            rng.sample(found, min(len(found), 1 + len(chosen) // len(misses)))
        )
    for _ in range(len(chosen) * negatives_each - len(negatives)):
        negatives[tuple(rng.choice(people["person"]) for _ in head.arguments)] = None
    return positives, chosen, [row for row in negatives if row not in stated]


def with_noise(rng, positives, negatives):
    """A tenth of the positives marked false, and a tenth of those marked true are false."""
    wrong = len(positives) // 10
    swapped = wrong if len(negatives) > 10 * len(positives) else len(negatives) // 10
    rng.shuffle(negatives)
    return positives[wrong:] + negatives[:swapped], negatives[swapped:] + positives[:wrong]


def plant(seed):
    """The task of this seed. Seeds take the kinds and the hardships in turn."""
    rng = random.Random(seed)
    kind, hardship = KINDS[seed % len(KINDS)], HARDSHIPS[seed % len(HARDSHIPS)]
    core, signatures = vocabulary(rng)
    numbered = rng.random() < 0.3
    worlds = [world(rng, signatures, numbered, tag) for tag in "ab"]
    facts = [Facts.of(atoms) for _, atoms in worlds]
    while True:
        arity = 2 if kind == "chain" or "uneven" in hardship else rng.randint(1, 2)
        head, rules = program(rng, core, kind, arity)
        if max(sum(map(len, units)) for units in rules) > 8:
            continue
        try:
            train = examples(
                rng, head, rules, worlds[0][0], facts[0], 500 if "uneven" in hardship else 2
            )
            test = train and examples(rng, head, rules, worlds[1][0], facts[1], 2)
        except RulelearnError:
            continue
        if test:
            break
    everything, positives, negatives = train
    if "noise" in hardship:
        positives, negatives = with_noise(rng, positives, negatives)
    if hardship == "positives alone":
        positives, negatives = everything, []

    def marked(atoms, *groups):
        return Facts.of(atoms, *([Atom("target", row) for row in rows] for rows in groups))

    learn_from, judge_on = (
        marked(worlds[0][1], positives, negatives),
        marked(worlds[1][1], *test[1:]),
    )
    return Planted(kind, hardship, rule_set(head, rules), learn_from, judge_on)
