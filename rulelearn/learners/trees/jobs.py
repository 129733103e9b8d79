"""Running the grower: its memory, its threads and its progress."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rulelearn.engine.flat_nodes import BALLOT, LINK, NODE, NONE, VOTE, Array, Nodes
from rulelearn.engine.side_by_side import side_by_side
from rulelearn.learners.task import Task
from rulelearn.learners.trees.criteria import CAPACITY
from rulelearn.learners.trees.encoding import Data, as_cells
from rulelearn.learners.trees.grower import STATE, WAITING, Growth, grow_nodes
from rulelearn.learners.trees.piles import Divider, Pile
from rulelearn.learners.trees.recipes import MOST_SCORES, Recipe
from rulelearn.learners.trees.sorting import MOST_TAGS, fill_lists
from rulelearn.learners.trees.splits import Search
from rulelearn.learners.trees.thresholds import settle_values
from rulelearn.learners.trees.votes import grow_ballots

TURN_CELLS = 2_000_000
"""Cells handled between looks at progress, idle threads and Ctrl-C: a few milliseconds."""

LEAST_SHARED_CELLS = 20_000
"""Less work than this is not worth another thread."""


@dataclass(frozen=True)
class Grower:
    """Grows trees for one task. The tree is the same with any number of threads."""

    task: Task
    data: Data
    recipe: Recipe
    threads: int = 1
    show: Callable[[float], None] = lambda share: None

    def grow(self, rows: Array, weights: Array | None) -> Nodes:
        """The whole tree for some rows, with a weight for each. Thresholds are not yet set.

        It may use the array of rows as its own working space.
        """
        return self.run(self.job(rows, weights))

    def job(self, rows: Array, weights: Array | None) -> Job:
        listed = [self.task.inputs[index] for index in np.flatnonzero(self.data.columns["listed"])]
        pile = self.pile(rows, weights, len(listed))
        job = Job(self.data, self.recipe, pile, (0, 0, len(rows), 0, 0))
        threads = min(self.threads_for(len(rows)), len(listed))
        is_tagged = listed and len(self.data.classes) and len(self.data.worth) <= MOST_TAGS
        tags = self.data.classes[rows] if is_tagged else 0

        def fill(turn: int) -> None:
            cells = map(as_cells, listed[turn::threads])
            fill_lists(zip(cells, pile.lists[turn::threads], strict=True), rows, tags)

        side_by_side(fill, range(threads), threads)
        return job

    def pile(self, rows: Array, weights: Array | None, lists: int) -> Pile:
        """The rows, with room for those that C4.5 shares out. The lists are left to fill."""
        shares_rows = self.recipe.release_8 and self.data.columns["has_gaps"].any()
        size = len(rows) + (len(rows) // 2 if shares_rows else 0)
        weighed = size if shares_rows or weights is not None else 0
        own = np.require(np.resize(rows, size) if shares_rows else rows, np.uint32, ["C", "W"])
        pile = Pile(own, np.empty(weighed), np.empty((lists, size), np.uint32))
        pile.weights[: len(rows)] = 1.0 if weights is None else weights
        return pile

    def threads_for(self, rows: int) -> int:
        return self.threads if rows * len(self.task.inputs) > 4 * LEAST_SHARED_CELLS else 1

    def run(self, root: Job) -> Nodes:
        crew = Crew([root], self.threads_for(root.rows_left), self.show)
        crew.run()
        return settle_values(_grafted(crew.jobs), self.task.inputs, self.data.columns)


def steps_to_grow(data: Data, rows: int) -> float:
    cells = rows * (len(data.columns) + 3 * np.count_nonzero(data.columns["listed"]) + 4)
    return float(cells * np.log2(rows + 1))


class Job:
    """A subtree being grown. Its root stands in for a node of an earlier job, its `stem`."""

    def __init__(
        self,
        data: Data,
        recipe: Recipe,
        pile: Pile,
        root: tuple[int, ...],
        stem: tuple[Job, int] | None = None,
    ) -> None:
        self.data, self.recipe, self.pile, self.stem = data, recipe, pile, stem
        self.most_branches = int(data.columns["slots"].max(initial=MOST_SCORES)) + 1
        size = 2 * self.most_branches + min(root[2], 4096)
        arrays = (np.zeros(size, kind) for kind in (NODE, LINK, VOTE, WAITING))
        self.growth = Growth._make([*arrays, np.zeros(1, STATE)])
        self.state = self.growth.state[0]
        self.state["nodes"] = self.state["waiting"] = 1
        self.growth.waiting[0] = root
        self.rows_left: int = root[2]
        self.search = Search.of(data, self.rows_left)
        self.divider = self._divider(len(pile.rows))
        kernel = grow_ballots if recipe.criterion == CAPACITY else grow_nodes
        self.kernel = kernel.sized(steps_to_grow(data, self.rows_left))

    @property
    def waiting(self) -> Array:
        return self.growth.waiting[: self.state["waiting"]]

    def advance(self, rows: int) -> None:
        """Handle about so many rows, and at least one node unless the pile must grow first."""
        self._make_room()
        self.kernel(self.data, self.recipe, self.pile, self.growth, self.search, self.divider, rows)
        self.rows_left = int((self.waiting["stop"] - self.waiting["start"]).sum())

    def hand_over(self) -> Job | None:
        """Give up the largest waiting node, if it is worth a job and another is waiting too."""
        sizes = (self.waiting["stop"] - self.waiting["start"])[:-1]
        if sizes.max(initial=0) * len(self.data.columns) < LEAST_SHARED_CELLS:
            return None
        place = int(sizes.argmax())
        node, start, stop, depth, turn = self.waiting[place].tolist()
        self.waiting[place:-1] = self.waiting[place + 1 :].copy()
        self.state["waiting"] -= 1
        self.growth.nodes["column"][node] = 0  # Not a leaf, so that nothing above it collapses.
        self.rows_left -= stop - start
        root = (0, 0, stop - start, depth, turn)
        return Job(self.data, self.recipe, self.pile.span(start, stop), root, (self, node))

    def close(self) -> None:
        del self.pile, self.search, self.divider

    def _divider(self, size: int) -> Divider:
        return Divider.of(self.pile, size, self.most_branches, len(self.data.quantities) > 0)

    def _make_room(self) -> None:
        for name, array in zip(Growth._fields[:-1], self.growth, strict=False):
            if self.state[name] + self.most_branches > len(array):
                array.resize(len(array) * 9 // 8 + self.most_branches + 16_384, refcheck=False)
        if (lack := self.state["wanted"] - len(self.pile.rows)) > 0:
            self.pile = self.pile.span(0, len(self.pile.rows), lack + len(self.pile.rows) // 2)
            self.divider = self._divider(len(self.pile.rows))
        elif not len(self.pile.weights) and len(self.divider.marks) > 2 * self.rows_left + 50_000:
            self.divider = self._divider(self.rows_left)  # Make way for the growing tree.


@dataclass
class Crew:
    """Threads that share a tree: one with a large job keeps a part of it ready for the others."""

    jobs: list[Job]
    threads: int
    show: Callable[[float], None]
    started: int = 0
    finished: int = 0
    stopped: bool = False
    changed: threading.Condition = field(default_factory=threading.Condition)

    def run(self) -> None:
        """This thread works too, so that Ctrl-C reaches the crew."""
        rows = max(1, self.jobs[0].rows_left)
        if self.threads == 1:
            self._work(rows)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self.threads - 1) as pool:
            others = [pool.submit(self._work, rows) for _ in range(self.threads - 1)]
            self._work(rows)
        for other in others:
            other.result()

    def _work(self, rows: int) -> None:
        try:
            while job := self._next_job():
                while len(job.waiting) and not self.stopped:
                    job.advance(TURN_CELLS // (len(job.data.columns) + 4) + 1)
                    self._share(job)
                    self.show(max(0.0, 1 - sum(job.rows_left for job in self.jobs) / rows))
                job.close()
                with self.changed:
                    self.finished += 1
        finally:
            with self.changed:
                self.stopped = True
                self.changed.notify_all()

    def _next_job(self) -> Job | None:
        with self.changed:
            while not self.stopped and self.finished < len(self.jobs):
                if self.started < len(self.jobs):
                    self.started += 1
                    return self.jobs[self.started - 1]
                self.changed.wait()
        return None

    def _share(self, job: Job) -> None:
        in_hand = len(self.jobs) - self.finished
        if self.threads > 1 and in_hand <= self.threads and (part := job.hand_over()):
            with self.changed:
                self.jobs.append(part)
                self.changed.notify()


def _grafted(jobs: list[Job]) -> Nodes:
    """The jobs' subtrees as one tree."""
    sizes = np.array([[job.state[name] for name in Nodes._fields] for job in jobs])
    starts = dict(zip(jobs, (np.cumsum(sizes, axis=0) - sizes).tolist(), strict=True))
    whole = Nodes._make(jobs[0].growth[:3])
    for array, size in zip(whole, sizes.sum(axis=0), strict=True):
        array.resize(size, refcheck=False)
    for job, job_sizes in zip(jobs, sizes, strict=True):
        if job.stem is None:
            continue
        part = Nodes._make(array[:size] for array, size in zip(job.growth, job_sizes, strict=False))
        first_node, first_link, first_vote = starts[job]
        ballots = part.nodes["link"][part.nodes["column"] == BALLOT]
        part.links["key"][ballots] += first_vote
        part.links["branch"][ballots] += first_vote
        part.nodes["first"] += first_node
        part.nodes["link"] += first_link
        for array, piece, start in zip(whole, part, starts[job], strict=True):
            array[start : start + len(piece)] = piece
        whole.nodes[starts[job.stem[0]][0] + job.stem[1]] = part.nodes[0]
        whole.nodes["column"][first_node] = NONE
        del job.growth
    return whole
