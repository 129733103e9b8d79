"""Prolog files as Popper and Aleph users have them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rulelearn.data.facts import Facts, merge
from rulelearn.data.locations import PROLOG_SUFFIXES
from rulelearn.data.readers.bulk import FACTS_AT_ONCE, NEGATIVE, POSITIVE, Tokens, split_plain
from rulelearn.data.readers.text import read_text
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Atom
from rulelearn.language.prolog_words import ATOM, COMMENT, NUMBER, QUOTED, STRING, read_word
from rulelearn.language.rules import Rule

MODE_LINES = ("modeh", "modeb", "determination")

_FILE_MARKS = {".f": POSITIVE, ".n": NEGATIVE}
_SECTION_MARKS = {"begin_in_pos": POSITIVE, "begin_in_neg": NEGATIVE, "begin_bg": ""}

_WORD = r"(?:[a-z]\w*+|-?[0-9]++(?:\.[0-9]++)?+)"
_PLAIN = rf"[a-z]\w*+\({_WORD}(?:, ?{_WORD})*+\)"
_LAYOUT = re.compile(rf"(?:\s++|{COMMENT})*+")
_ANY_CLAUSE = re.compile(
    rf"""(?:[^.'"%/0]++|(?<!\w)0'(?:\\.|''|.)|{QUOTED}|{STRING}|{COMMENT}|/(?!\*)|0"""
    r"|\.(?![\s%]|\Z))*+"
)
_PLAIN_RUNS = [
    re.compile(rf"(?:{fact}\.\s++){{1,{FACTS_AT_ONCE}}}+")
    for fact in (_PLAIN, rf"(?:pos|neg)\({_PLAIN}\)")
]


class Clause(NamedTuple):
    """A clause that is not a flat fact, with the mark that its file or section gives it."""

    text: str
    mark: str
    place: tuple[str, int]


@dataclass
class Program:
    """What the scan of the files has found so far."""

    tokens: Tokens = field(default_factory=Tokens)
    clauses: list[Clause] = field(default_factory=list)
    declared: set[tuple[str, int]] = field(default_factory=set)


def read_prolog(
    paths: Sequence[Path], ignore: Sequence[str] = (), encoding: str | None = None
) -> Facts:
    """The facts, examples and Datalog rules of some files and task folders.

    An ignored predicate that has rules is left out unread, so a rule that calls it is an error.
    """
    program = Program()
    files = [file for path in paths for file in _files(path)]
    seen = set()
    for file in files:  # The list grows by the files that these load.
        if file.resolve() not in seen:
            seen.add(file.resolve())
            files += _scan(file, read_text(file, encoding) + "\n", program)
    source = ", ".join(map(str, paths))
    facts = program.tokens.facts(read_word, source)
    skipped = {*ignore, *MODE_LINES} & {_head_name(clause.text) for clause in program.clauses}
    unread = skipped.union(MODE_LINES)
    facts = replace(
        facts, relations={p: r for p, r in facts.relations.items() if p.name not in unread}
    )
    if clauses := [clause for clause in program.clauses if _head_name(clause.text) not in unread]:
        declared = {p for p in (*program.declared, *facts.relations) if p[0] not in unread}
        facts = merge([facts, _parsed(clauses, declared)])
    if not (facts.relations or facts.positives or facts.negatives or facts.rules):
        message = "there are no facts here. A task has bk.pl and exs.pl, or .b, .f and .n files."
        raise RulelearnError(message, source)
    return replace(facts, left_out=tuple(sorted(skipped)))


def _files(path: Path) -> list[Path]:
    """A folder's task, without its held-out examples, or else the file itself."""
    if path.is_dir():
        popper = [path / "bk.pl", path / "exs.pl"]
        if all(file.is_file() for file in popper):
            return popper
        found = (file for file in sorted(path.iterdir()) if file.suffix.lower() in PROLOG_SUFFIXES)
        return [
            file
            for file in found
            if not re.search(r"^bias$|(?<![a-z])test(?![a-z])", file.stem.lower())
        ]
    return [] if path.name == "bias.pl" else [path]


def _scan(file: Path, text: str, program: Program) -> list[Path]:
    """Add a file's clauses to the program, and return the files that it loads."""
    mark = _FILE_MARKS.get(file.suffix.lower(), "")
    loaded: list[Path] = []
    position, line, counted = 0, 1, 0
    while (position := _end(_LAYOUT, text, position)) < len(text):
        if run := _PLAIN_RUNS[0].match(text, position):
            tokens = split_plain(run[0])
            program.tokens.add(_marked(tokens, mark) if mark else tokens)
        elif run := _PLAIN_RUNS[1].match(text, position):
            program.tokens.add(split_plain(run[0]))
        elif not text.startswith(":-", position) and (run := _ground_fact().match(text, position)):
            wrapper, name, arguments = run.groups()
            marks = [wrapper or mark] if wrapper or mark else []
            program.tokens.add([*marks, name, *_ground_term().findall(arguments)])
        if run:
            position = run.end()
            continue
        line, counted = line + text.count("\n", counted, position), position
        end = _end(_ANY_CLAUSE, text, position)
        clause = Clause(text[position:end].rstrip(), mark, (str(file), line))
        if text[end : end + 1] != ".":
            raise _unfinished(clause, text[end : end + 1])
        if clause.text.startswith((":-", "?-")):
            directive = re.sub(COMMENT, "", clause.text[2:]).strip()
            mark = _SECTION_MARKS.get(directive, "" if directive.startswith("end_in_") else mark)
            program.declared.update(_declared(directive))
            loaded += _loaded(directive, file)
        else:
            program.clauses.append(clause)
        position = end + 1
    return loaded


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _marked(tokens: list[str], mark: str) -> Iterator[str]:
    for token in tokens:
        if token[-1] == "(":
            yield mark
        yield token


@cache
def _ground_term() -> re.Pattern[str]:
    """A word, or lists and compounds of words three deep."""
    term = word = f"(?:(?!-?0'){NUMBER}|{ATOM}(?!\\()|{QUOTED}(?!\\()|{STRING})"
    for _ in range(3):
        items = rf"(?:\s*+{term}\s*+(?:,(?!\s*+[])])|(?=[])])))++"
        term = rf"(?:{word}|\[\s*+\]|\[{items}\]|{ATOM}\({items}\))"
    return re.compile(term)


@cache
def _ground_fact() -> re.Pattern[str]:
    items = rf"(?:\s*+{_ground_term().pattern}\s*+(?:,(?!\s*+\))|(?=\))))++"
    name = rf"(?:{ATOM}|{QUOTED})\("
    return re.compile(rf"(?:(pos\(|neg\()\s*+)?({name})({items})\)(?(1)\s*+\))\s*+\.(?=[\s%])")


def _unfinished(clause: Clause, stopped_at: str) -> RulelearnError:
    what = {"/": "a comment is never closed", "": "the clause has no full stop"}
    cause = what.get(stopped_at, "a quote is never closed on its line")
    return RulelearnError(f"{cause} in `{_shown(clause)}`. Close it.", *clause.place)


def _shown(clause: Clause) -> str:
    text = " ".join(clause.text[:2000].split())
    return text if len(text) <= 90 else text[:89] + "…"


def _declared(directive: str) -> Iterator[tuple[str, int]]:
    if directive.startswith(("dynamic", "discontiguous", "multifile")):
        for name, arity in re.findall(rf"({ATOM}|{QUOTED})\s*/\s*([0-9]{{1,4}})", directive):
            yield str(read_word(name)), int(arity)


def _loaded(directive: str, beside: Path) -> Iterator[Path]:
    """The files that `:- [a, b].`, `consult(a)` and the like name, but no libraries."""
    loading = re.fullmatch(r"\[(.*)\]|(?:consult|ensure_loaded|include)\((.*)\)", directive, re.S)
    names = re.sub(r"library\(.*?\)", "", loading[1] or loading[2] or "") if loading else ""
    for word in re.findall(rf"{QUOTED}|{STRING}|[\w./]+", names):
        file = beside.parent / (str(read_word(word)) if word[0] in "'\"" else word)
        file = file if file.is_file() else file.with_name(file.name + ".pl")
        if file.stem not in ("aleph", "bias"):
            yield file


def _head_name(clause: str) -> str:
    name = re.match(f"{ATOM}|{QUOTED}", clause)
    return str(read_word(name[0])) if name else ""


def _parsed(clauses: list[Clause], declared: set[tuple[str, int]]) -> Facts:
    """The rules and the remaining facts, by the grammar."""
    from rulelearn.language.prolog import NotDatalog, Structure, parse_clause, rule_of, signature

    atoms: dict[str, list[Atom]] = {"": [], POSITIVE: [], NEGATIVE: []}
    rules: list[Rule] = []
    terms = []
    try:
        for clause in clauses:
            terms.append(term := parse_clause(clause.text))
            declared.add(signature(term))
        for clause, term in zip(clauses, terms, strict=True):
            mark = clause.mark
            match term:
                case Structure("pos" | "neg" as wrapper, (Structure() as example,)):
                    mark, term = wrapper + "(", example
            rule = rule_of(term, declared, clause.place)
            if rule.conditions:
                rules.append(rule)
            else:
                atoms[mark].append(rule.conclusion)  # type: ignore[arg-type]
    except NotDatalog as problem:
        name = _head_name(clause.text)
        cure = f", or leave the predicate out with --ignore {name}" if name else ""
        message = (
            f"`{_shown(clause)}` {problem}. Only ground facts and Datalog rules are read: "
            f"mend the clause{cure}."
        )
        raise RulelearnError(message, *clause.place) from None
    return Facts.of(atoms[""], atoms[POSITIVE], atoms[NEGATIVE], rules)
