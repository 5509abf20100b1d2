"""Union-find, for the connected parts of a graph."""

from __future__ import annotations


class DisjointSets:
    """Every number is at first alone in its set."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def __getitem__(self, member: int) -> int:
        """The member that stands for its set."""
        parents = self._parents
        while member in parents:
            parent = parents[member]
            parents[member] = parents.get(parent, parent)  # shortens the way for the next time
            member = parents[member]
        return member

    def merge(self, a: int, b: int) -> bool:
        """Whether they were in different sets."""
        a, b = self[a], self[b]
        if a != b:
            self._parents[b] = a
        return a != b
