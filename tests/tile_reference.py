"""A slow, obvious Tileworld, on (row, column) pairs."""

import functools
import itertools

HEADINGS = [(0, 1), (1, 0), (0, -1), (-1, 0)]
TURNS = {"turn left": -1, "turn right": 1, "stay": 0, "forward": 0}


def ahead(place, heading, cells=1):
    return tuple(at + cells * step for at, step in zip(place, HEADINGS[heading % 4], strict=True))


def distance(one, other):
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def by_distance(places, origin):
    return sorted(places, key=lambda place: distance(place, origin))


class World:
    def __init__(self, text):
        cells = {(r, c): x for r, row in enumerate(text.split()) for c, x in enumerate(row)}
        self.open = {place for place, letter in cells.items() if letter != "#"}
        self.tiles, self.holes, self.agents = (
            [place for place, letter in cells.items() if letter in letters]
            for letters in ("T", "H", "A>v<^")
        )
        self.headings = [max(">v<^".find(cells[place]), 0) for place in self.agents]

    def content(self, place):
        for name in ("tile", "hole", "agent"):
            if place in getattr(self, name + "s"):
                return name
        return "floor" if place in self.open else "obstacle"

    def sense(self, agent, name):
        here, heading = self.agents[agent], self.headings[agent]
        sides = {"ahead": 0, "on the right": 1, "behind": 2, "on the left": 3}
        if name in sides:
            return self.content(ahead(here, heading + sides[name]))
        tiles = by_distance(self.tiles, here)
        origin = tiles[0] if name == "hole from tile" else here
        targets = {"nearest tile": tiles, "second tile": tiles[1:]}
        for target in targets.get(name, by_distance(self.holes, origin)):
            turns = {"forward": 0, "backward": 2, "left": 3, "right": 1}
            offset = (target[0] - origin[0]) + 1j * (target[1] - origin[1])
            axes = {way: complex(*HEADINGS[(heading + turn) % 4]) for way, turn in turns.items()}
            return max(axes, key=lambda way: (offset * axes[way].conjugate()).real)
        return "none"

    def act(self, agent, action):
        self.headings[agent] += TURNS[action]
        front, beyond = (ahead(self.agents[agent], self.headings[agent], n) for n in (1, 2))
        if action != "forward":
            return
        if front in self.tiles and beyond in self.holes:
            self.tiles.remove(front)
            self.holes.remove(beyond)
        elif front in self.tiles and self.content(beyond) == "floor":
            self.tiles[self.tiles.index(front)] = beyond
        if self.content(front) == "floor":
            self.agents[agent] = front

    def spread(self):
        return sum(distance(tile, by_distance(self.holes, tile)[0]) for tile in self.tiles)


def play(text, policy, steps=60):
    """Eq. 5.11 for a policy's document, and how often each (node, branch) was taken."""
    choices = {each["name"]: each["choices"] for each in policy["inputs"]}
    world, nodes = World(text), {node["id"]: node for node in policy["nodes"]}
    tiles, spread, taken = len(world.tiles), world.spread(), []
    at, used = [policy["start"]] * len(world.agents), 0
    while world.tiles and used < steps:
        used += 1
        for agent in range(len(at)):
            elapsed = 0
            while elapsed < 5 and world.tiles:
                node, branch = nodes[at[agent]], 0
                if node["type"] == "judgment":
                    answer = world.sense(agent, node["input"])
                    branch = choices[node["input"]].index(answer)
                    elapsed += node["time"]
                else:
                    world.act(agent, node["set"]["move"])
                    elapsed = 5
                taken.append((at[agent], branch))
                at[agent] = node["next"][branch]
    dropped = tiles - len(world.tiles)
    return 100 * dropped + 3 * (steps - used) + 20 * (spread - world.spread()), taken


@functools.cache
def arrivals(world, start):
    """The fewest steps to each (place, heading), if only obstacles were in the way."""
    steps, queue = {start: 0}, [start]
    for place, heading in queue:
        turned = [(place, (heading + turn) % 4) for turn in (1, -1)]
        for pose in [(ahead(place, heading), heading), *turned]:
            if pose[0] in world.open and pose not in steps:
                steps[pose] = steps[place, heading] + 1
                queue.append(pose)
    return steps


def might_drop(world, tile, limit, agents=None, now=0, last_heading=None):
    """False only if no play, with any help among the agents, drops this tile within the limit."""
    agents = agents or [(pose, 0) for pose in zip(world.agents, world.headings, strict=True)]
    for agent, heading in itertools.product(range(len(agents)), range(4)):
        pose, since = agents[agent]
        walk = arrivals(world, pose).get((ahead(tile, heading, -1), heading), limit)
        time, beyond = max(since + walk + 1, now + (heading == last_heading)), ahead(tile, heading)
        after = [*agents[:agent], ((tile, heading), time), *agents[agent + 1 :]]
        if (time <= limit and beyond in world.open) and (
            beyond in world.holes or might_drop(world, beyond, limit, after, time, heading)
        ):
            return True
    return False
