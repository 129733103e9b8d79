"""What a learner tells its user: a summary, the steps of its working, and progress."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rulelearn.language.rules import Rule


@dataclass
class Log:
    """Collects the summary, and prints to stderr what was asked for. `Log()` is silent."""

    shows_steps: bool = False
    shows_summary: bool = False
    summary: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Add a line to the summary: what was chosen, left out or not found, and why."""
        self.summary.append(text)
        if self.shows_summary:
            print(text, file=sys.stderr)

    def step(self, text: str) -> None:
        """Show working. Check `shows_steps` first where the text is costly to make."""
        if self.shows_steps:
            print(text, file=sys.stderr)

    def applied(self, operator: str, before: Rule | list[Rule], after: Rule) -> None:
        """Show one use of an operator, with the rule before and after."""
        if self.shows_steps:
            rules = before if isinstance(before, list) else [before]
            lines = [*(f"  before: {rule}" for rule in rules), f"  after:  {after}"]
            self.step("\n".join([operator, *lines]))

    @contextmanager
    def progress(self, doing: str) -> Iterator[Callable[[float], None]]:
        """On a terminal, show a bar while the block runs. Yields a setter of the share done."""
        if not (self.shows_summary and sys.stderr.isatty()):
            yield lambda share: None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda share: bar.update(task, total=1, completed=share)
