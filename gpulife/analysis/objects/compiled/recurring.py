"""Finds the sets of groups that have come back as they started, perhaps moved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpulife.analysis.objects.compiled.groups import (
    ABOVE_EVERY_LABEL,
    NONE,
    Cells,
    Groups,
    Indices,
    Law,
    Meetings,
    flatten,
    group_of,
    join,
)
from gpulife.analysis.objects.compiled.keys import ROW, ROW_BITS
from gpulife.cells.packed import Integers
from gpulife.native.kernels import inner, kernel

# In an agar, every island leans on its neighbours, so each would gather the whole sheet only to
# fail at its edge. Once a set of this many groups has failed, they are a *tangle*, and so is any
# set that leans on them. No other group gathers a tangle again in the same generation. A stream
# of ships is a tangle if taken to stand still, so standing and moving sets keep theirs apart.
_SMALLEST_TANGLE = 64


class Index(NamedTuple):
    """Linked lists of what each group has in this generation, and room to gather groups in."""

    first_cell: Indices  # for each group
    next_cell: Indices  # for each cell of this generation
    first_meeting: Indices  # for each group: a position in `Meetings.labels`
    next_meeting: Indices  # for each such position
    unmoved: Indices  # for each group: its cells that are as at the start, or less if it has others
    gathered: NDArray[np.bool_]  # for each group: it is among the members
    tangled_by: Indices  # [moving, group]: the one whose gathering put it in a tangle, or NONE
    members: Indices


@kernel
def index_groups(now: Cells, groups: Groups, meetings: Meetings, index: Index, reach: int) -> None:
    """Fills in the index, and forgets the meetings of groups that have since become one. A group
    is too wide if it has a cell farther than `reach` from where its first cell started."""
    parent = groups.parent
    flatten(parent)
    for group in range(len(parent)):
        index.first_cell[group] = index.first_meeting[group] = NONE
        index.tangled_by[0, group] = index.tangled_by[1, group] = NONE
        index.unmoved[group] = 0

    earlier = 0
    for cell in range(now.population):
        group = now.labels[cell] = parent[now.labels[cell]]
        index.next_cell[cell] = index.first_cell[group]
        index.first_cell[group] = cell
        if groups.pending[group]:
            while groups.keys[earlier] < now.keys[cell]:
                earlier += 1
            unmoved = groups.keys[earlier] == now.keys[cell] and parent[earlier] == group
            index.unmoved[group] += 1 if unmoved else -1
            if distance(now.keys[cell] - groups.keys[group]) > reach:
                groups.too_wide[group] = True

    kept = 0
    for start in range(0, meetings.used[0], 9):
        lowest, highest = ABOVE_EVERY_LABEL, NONE
        for place in range(9):
            group = meetings.labels[start + place]
            if group != NONE:
                group = parent[group]
                lowest, highest = min(lowest, group), max(highest, group)
            meetings.labels[kept + place] = group
        if lowest != highest:
            for position in range(kept, kept + 9):
                group = meetings.labels[position]
                if group != NONE:
                    index.next_meeting[position] = index.first_meeting[group]
                    index.first_meeting[group] = position
            kept += 9
    meetings.used[0] = kept


@kernel
def record_objects(
    law: Law, now: Cells, age: int, groups: Groups, meetings: Meetings, index: Index
) -> None:
    """Notes the owner of every cell whose object has come back after `age` generations."""
    for group in range(len(groups.parent)):
        cell = index.first_cell[group]
        if cell == NONE or not groups.pending[group] or groups.too_wide[group]:
            continue
        index.members[0] = group
        if index.unmoved[group] == groups.weight[group] and index.first_meeting[group] == NONE:
            _record(groups, index, 1)  # nearly all of the ash
            continue

        # It may be part of an oscillator. Or it is in a ship, and one of the cells that it has now
        # is where its first cell has got to.
        shift = 0
        while True:
            if _is_there(now, groups, group, shift):
                members = _gather(law, now, groups, meetings, index, shift)
                if members:
                    _record(groups, index, members)
                    break
            while cell != NONE and not _could_be_first(now, cell, groups.keys[group], age):
                cell = index.next_cell[cell]
            if cell == NONE:
                break
            shift = now.keys[cell] - groups.keys[group]
            cell = index.next_cell[cell]


@inner
def _record(groups: Groups, index: Index, members: int) -> None:
    """The members become one group. Its lists in the index are joined end to end."""
    first = index.members[0]
    for member in range(1, members):
        join(groups, first, index.members[member])
    first = group_of(groups.parent, first)
    for member in range(members):
        group = index.members[member]
        groups.pending[group] = False
        if group != first:
            _splice(index.first_cell, index.next_cell, group, first)
            _splice(index.first_meeting, index.next_meeting, group, first)
    cell = first
    for _ in range(groups.weight[first]):
        groups.owner[cell] = first
        cell = groups.fellow[cell]


@inner
def _splice(firsts: Indices, following: Indices, source: int, target: int) -> None:
    last = firsts[source]
    if last != NONE:
        while following[last] != NONE:
            last = following[last]
        following[last] = firsts[target]
        firsts[target], firsts[source] = firsts[source], NONE


@inner
def _could_be_first(now: Cells, cell: int, first_key: int, age: int) -> bool:
    """Nothing outruns light, and the first cell of a group has no fellow on its left."""
    shift = now.keys[cell] - first_key
    if not 0 < distance(shift) <= age:
        return False
    has_fellow = now.keys[cell - 1] == now.keys[cell] - 1
    return not (cell > 0 and has_fellow and now.labels[cell - 1] == now.labels[cell])


@inner
def _find(keys: Integers, population: int, key: int) -> int:
    low, length = 0, population
    while length > 1:
        half = length >> 1
        low = low + half if keys[low + half] <= key else low
        length -= half
    return low if keys[low] == key else NONE


@inner
def _is_there(now: Cells, groups: Groups, group: int, shift: int) -> bool:
    """Whether all the cells that the group started with are alive now, moved by `shift`."""
    cell = group
    for _ in range(groups.weight[group]):
        cell = groups.fellow[cell]
        if _find(now.keys, now.population, groups.keys[cell] + shift) == NONE:
            return False
    return True


@inner
def _add(groups: Groups, index: Index, members: int, label: int) -> int:
    group = group_of(groups.parent, label)
    if index.gathered[group]:
        return members
    index.gathered[group] = True
    index.members[members] = group
    return members + 1


@inner
def _gather(
    law: Law, now: Cells, groups: Groups, meetings: Meetings, index: Index, shift: int
) -> int:
    """Grows the first member into a set of groups that has come back, moved by `shift`, with no
    help from others. Returns the number of members, or 0 if there is no such set."""
    first, moving = index.members[0], 1 if shift else 0
    members = _add(groups, index, 0, first)
    checked, is_back, has_met_a_tangle = 0, True, False
    while is_back and checked < members:
        group = index.members[checked]
        checked += 1
        tangled_by = index.tangled_by[moving, group]
        has_met_a_tangle = group != first and tangled_by != NONE and tangled_by != first
        is_back = not (groups.too_wide[group] or has_met_a_tangle)

        # Whichever group stands now where this one started belongs with it.
        cell, remaining = group, groups.weight[group]
        while is_back and remaining:
            found = _find(now.keys, now.population, groups.keys[cell] + shift)
            is_back = found != NONE
            if is_back:
                members = _add(groups, index, members, now.labels[found])
            cell, remaining = groups.fellow[cell], remaining - 1

        # So does whichever started where this one stands now, such as a spark that has died.
        cell = index.first_cell[group]
        while is_back and cell != NONE:
            found = _find(groups.keys, len(groups.parent), now.keys[cell] - shift)
            is_back = found != NONE
            if is_back:
                members = _add(groups, index, members, found)
            cell = index.next_cell[cell]

        if is_back and checked == members:
            members = _add_supporters(law, groups, meetings, index, members)

    is_tangle = not is_back and (has_met_a_tangle or members >= _SMALLEST_TANGLE)
    for group in index.members[:members]:
        index.gathered[group] = False
        if is_tangle and index.tangled_by[moving, group] == NONE:
            index.tangled_by[moving, group] = first
    return members if is_back else 0


@inner
def _add_supporters(
    law: Law, groups: Groups, meetings: Meetings, index: Index, members: int
) -> int:
    """Adds the groups without which the members would have given an extra birth. Where either of
    two could have prevented it, it adds the smaller, and only once nothing else is needed."""
    before = members
    rivals = (NONE, NONE)
    for member in range(before):
        position = index.first_meeting[index.members[member]]
        while position != NONE:
            start = position - position % 9
            own, lowest, highest = 0, ABOVE_EVERY_LABEL, NONE
            for place in range(9):
                if meetings.labels[start + place] != NONE:
                    group = group_of(groups.parent, meetings.labels[start + place])
                    if index.gathered[group]:
                        own |= 256 >> place
                    else:
                        lowest, highest = min(lowest, group), max(highest, group)
            if law.table[own] and lowest == highest:
                members = _add(groups, index, members, lowest)
            elif law.table[own]:
                rivals = (lowest, highest)
            position = index.next_meeting[position]
    if members > before or rivals[0] == NONE:
        return members
    one, other = rivals
    advantage = groups.weight[other] - groups.weight[one]
    if advantage == 0:
        advantage = _remoteness(groups, index, members, other)
        advantage -= _remoteness(groups, index, members, one)
    return _add(groups, index, members, one if advantage >= 0 else other)


@inner
def _remoteness(groups: Groups, index: Index, members: int, group: int) -> int:
    """The sum of the squared distances from its cells to the members'. Choosing by this gives the
    same object however the cells are turned or flipped."""
    total, cell = 0, group
    for _ in range(groups.weight[group]):
        for other in index.members[:members]:
            for _ in range(groups.weight[other]):
                across, down = offset(groups.keys[cell] - groups.keys[other])
                total += across * across + down * down
                other = groups.fellow[other]
        cell = groups.fellow[cell]
    return total


@inner
def offset(shift: int) -> tuple[int, int]:
    down = (shift + ROW // 2) >> ROW_BITS
    return shift - down * ROW, down


@inner
def distance(shift: int) -> int:
    across, down = offset(shift)
    return max(abs(across), abs(down))


@kernel
def mark_hopeful(groups: Groups, index: Index, hopeful: NDArray[np.bool_]) -> None:
    """Marks the first cell of each group that is alive and not yet explained."""
    for group in range(len(groups.parent)):
        is_alive = index.first_cell[group] != NONE
        hopeful[group] = is_alive and groups.pending[group] and not groups.too_wide[group]
