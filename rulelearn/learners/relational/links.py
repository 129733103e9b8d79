"""The atoms that tie a rule's variables to new ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, islice, product

from rulelearn.data.facts import Predicate
from rulelearn.language.conditions import Atom, Conjunction
from rulelearn.language.terms import Term, Variable
from rulelearn.learners.relational.bodies import atom_with
from rulelearn.learners.relational.features import Features
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Domain, Schema

MOST_MODES = 40
"""The most ways in which one predicate is tied to a rule's variables."""


@dataclass(frozen=True)
class Link:
    """A predicate with variables at some positions. It is functional if they decide the rest."""

    predicate: Predicate
    inputs: dict[int, Variable]
    is_functional: bool

    @property
    def outputs(self) -> list[int]:
        return [i for i in range(self.predicate.arity) if i not in self.inputs]

    def is_like(self, atom: Atom) -> bool:
        """Whether an atom has this predicate and these inputs."""
        return Predicate.of(atom) == self.predicate and all(
            atom.arguments[position] == variable for position, variable in self.inputs.items()
        )

    def atom(self, prefix: str) -> Atom:
        """The new variables are numbered from 0 after the prefix."""
        new: dict[int, Term] = {i: Variable(f"{prefix}{k}") for k, i in enumerate(self.outputs)}
        return atom_with(self.predicate, {**self.inputs, **new})


def typed_variables(head: Atom, body: Conjunction, schema: Schema) -> dict[Variable, Domain]:
    """Each variable that an atom binds, with the domain of the argument that it first fills."""
    domains: dict[Variable, Domain] = {}
    for atom in (head, *body):
        if isinstance(atom, Atom):
            for position, term in enumerate(atom.arguments):
                if isinstance(term, Variable):
                    domains.setdefault(term, schema.home[Argument(Predicate.of(atom), position)])
    return domains


def links(
    domains: dict[Variable, Domain], needed: Collection[Variable], features: Features
) -> Iterator[Link]:
    """The links that use one of the needed variables.

    An atom over just one or two variables is a test, and `Features` has those.
    """
    fillers: dict[Predicate, dict[int, list[Variable]]] = {}
    for variable, domain in reversed(domains.items()):
        for predicate, position in domain.accepted:
            if predicate.arity > 2 or (predicate.arity == 2 and variable in needed):
                fillers.setdefault(predicate, {}).setdefault(position, []).append(variable)
    for predicate, choices in fillers.items():
        modes = _modes(choices, predicate.arity if predicate.arity > 2 else 1, needed)
        for inputs in islice(modes, MOST_MODES):
            if features.may_link(predicate, {i: domains[v] for i, v in inputs.items()}):
                is_functional = features.schema.is_functional(predicate, tuple(inputs))
                yield Link(predicate, inputs, is_functional)


def _modes(
    choices: dict[int, list[Variable]], most_inputs: int, needed: Collection[Variable]
) -> Iterator[dict[int, Variable]]:
    for size in range(1, min(most_inputs, 4) + 1):
        for positions in combinations(sorted(choices), size):
            for chosen in product(*(choices[position] for position in positions)):
                if len(set(chosen)) == size and any(variable in needed for variable in chosen):
                    yield dict(zip(positions, chosen, strict=True))
