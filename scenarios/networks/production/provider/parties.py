"""Transit providers, peers and customers: their devices, their cables, and the BGP that they speak."""

from collections.abc import Sequence
from itertools import combinations, cycle

from scenarios.networks import frr
from scenarios.networks.builder import Nic, Node
from scenarios.networks.production.provider.plan import (
    FAMILIES,
    LONGEST,
    Isp,
    Party,
    Prefixes,
    Session,
    Space,
    address,
    family_of,
)
from scenarios.networks.production.provider.routing import Process, protections

CARRIERS = ("arcline", "longhaul", "meridian", "polaris", "tidewater")
PEERS = (
    "bytecast",
    "cablewest",
    "edunet",
    "gamegrid",
    "metrofibre",
    "nimbus",
    "pixelflow",
    "skyreach",
    "vidora",
)
NAMES = ("alder", "birch", "cedar", "elm", "hazel", "larch", "maple", "oak", "rowan", "willow")
TRADES = ("bank", "clinic", "freight", "hosting", "labs", "media", "retail")
# The first five customers are one of each of these, and further ones follow in turn.
HOMINGS = ("single", "static", "dual", "multi", "single")
SLOW_MBIT = (8, 10, 12)
OPPOSITES = {"customer": "transit", "peer": "peer", "transit": "customer"}
LIKING = {"customer": 200, "peer": 150, "transit": 100, "backup": 90}
Spaces = dict[Party, tuple[Space, int]]  # with the slot that its links come from


def draw(net: Isp) -> None:
    rng, spaces = net.rng, Spaces()
    transits = [_network(net, name, "transit", spaces) for name in rng.sample(CARRIERS, net.shape.transits)]
    peers = [_network(net, name, "peer", spaces) for name in rng.sample(PEERS, net.shape.peers)]
    twice = transits[: rng.randint(0, 1)]
    for party in [*transits, *twice, *peers]:
        taken = [session.near.node for session in net.sessions_with(party)]
        border = emptiest(net, [router for router in net.borders if router not in taken])
        connect(net, border, party, _link(spaces, party))
    for one, other in combinations(transits, 2):
        _abroad(net, one, other, "peer", _link(spaces, one))
    for peer, transit in zip(peers, cycle(transits)):
        _abroad(net, transit, peer, "customer", _link(spaces, transit))

    names = rng.sample([f"{name}{trade}" for name in NAMES for trade in TRADES], net.shape.customers)
    for number, (name, homing) in enumerate(zip(names, cycle(HOMINGS))):
        # The first is on a router with one uplink, and has more than one prefix, as has the first with two links.
        party = _customer(net, name, homing, 24 if number < 3 else rng.choice([22, 23, 24]))
        router = emptiest(net, net.access) if number else net.access[0]
        mbit = rng.choice(SLOW_MBIT) if number == 1 else 100
        session = connect(net, router, party, net.space.link(net.handoffs), mbit)
        if homing == "static":
            party.router.startup += [f"ip route add default via {address(session.near, f)}" for f in FAMILIES]
        elif homing == "dual":
            second = emptiest(net, [other for other in net.access if other is not router])
            connect(net, second, party, net.space.link(net.handoffs)).backup = True
        elif homing == "multi":
            transit = rng.choice(transits)
            _abroad(net, transit, party, "customer", _link(spaces, transit))


def newcomer(net: Isp, border: Node) -> Session:
    """A further transit provider, whose cable is patched and whose own end is ready."""
    spaces, others = Spaces(), net.related("transit")
    name = net.rng.choice([name for name in CARRIERS if f"{name}_gw" not in net.nodes])
    party = _network(net, name, "transit", spaces)
    for other in others:
        _abroad(net, party, other, "peer", _link(spaces, party))
    session = connect(net, border, party, _link(spaces, party))
    session.configured = False
    return session


def emptiest(net: Isp, routers: Sequence[Node]) -> Node:
    return min(net.rng.sample(routers, len(routers)), key=lambda router: len(net.sessions_at(router)))


def connect(net: Isp, router: Node, party: Party, link: Prefixes, mbit: float = 100) -> Session:
    near, far = net.join(router, party.router, *link.values(), mbit=mbit)
    session = Session(near, far, party, party.relation)
    near.design["relation"] = party.relation
    if party.asn:
        near.design["peer_as"] = party.asn
        session.key = frr.password(net.rng) if net.rng.random() < 0.6 else None
        session.gtsm = net.rng.random() < 0.5
    net.sessions.append(session)
    return session


def run_bgp(net: Isp) -> None:
    for party in net.parties:
        if party.asn:
            _speak(net, party)


def _party(net: Isp, name: str, relation: str, block: Prefixes, lan: Prefixes, speaks: bool = True) -> Party:
    asn = net.spare_asns.pop() if speaks else None
    title, kind = name.capitalize(), "transit provider" if relation == "transit" else relation
    router = net.dual(f"{name}_gw", "router", f"Router of a {kind}{f', AS {asn}' if asn else ''}", title)
    host = net.dual(f"{name}_h1", "host", f"A host in the network of a {kind}", title)
    net.lan(router, lan, host)
    router.startup += [f"ip route add unreachable {prefix} metric 4000" for prefix in block.values()]
    net.parties.append(Party(title, relation, asn, router, host, block))
    return net.parties[-1]


def _network(net: Isp, name: str, relation: str, spaces: Spaces) -> Party:
    """It announces its block, and for its own traffic engineering the part beside its host."""
    space, slot = net.allocate(32), net.rng.randrange(4)
    party = _party(net, name, relation, space.whole, space.lan(slot))
    party.announced = dict.fromkeys([*space.whole.values(), *space.part(slot ^ 1).values()], "")
    spaces[party] = space, slot ^ 2
    _register(net, party)
    return party


def _customer(net: Isp, name: str, homing: str, length: int) -> Party:
    if homing == "static":
        slot = net.slots.pop()
        party = _party(net, name, "customer", net.space.part(slot), net.space.lan(slot), speaks=False)
    else:
        space, slots = net.allocate(46), net.rng.sample(range(4), net.rng.randint(2, 3))
        party = _party(net, name, "customer", space.whole, space.lan(slots[0]))
        party.announced = {prefix: "" for slot in slots for prefix in space.part(slot, length).values()}
        party.length = length
    party.homing = homing
    if party.asn:
        _register(net, party)
    return party


def _register(net: Isp, party: Party) -> None:
    assert party.asn
    # As on the internet, not everybody has published one.
    if party.homing in ("single", "dual") or net.rng.random() < 0.7:
        net.roas += [(party.block[f], party.length + LONGEST[f] - LONGEST[4], party.asn) for f in FAMILIES]


def _link(spaces: Spaces, party: Party) -> Prefixes:
    space, slot = spaces[party]
    return space.link(slot)


def _abroad(net: Isp, party: Party, other: Party, relation: str, link: Prefixes) -> None:
    near, far = net.join(party.router, other.router, *link.values())
    net.abroad.append((party, Session(near, far, other, relation)))


def _speak(net: Isp, party: Party) -> None:
    """The usual policy: customers get every route, and the others only its own and its customers'."""
    ends: list[tuple[Nic, int | None, str, Session]] = [
        (one.near, net.asn, OPPOSITES[one.relation], one) for one in net.sessions_with(party)
    ]
    for holder, one in net.abroad:
        if holder is party:
            ends.append((one.far, one.party.asn, one.relation, one))
        elif one.party is party:
            ends.append((one.near, holder.asn, OPPOSITES[one.relation], one))

    process = Process(party.asn, party.router.ip)
    maps = {"TO-OTHERS": ["deny 10", " match community BOUGHT", "permit 20"]}
    for far, asn, relation, session in ends:
        kind = "backup" if session.backup else relation
        inward, outward = f"FROM-{kind.upper()}", "TO-OTHERS"
        tag = f" set community {party.asn}:{1 if relation == 'customer' else 2}"
        maps[inward] = ["permit 10", f" set local-preference {LIKING[kind]}", tag]
        if relation == "customer":
            maps[outward := "TO-CUSTOMER"] = ["permit 10"]
        elif session.backup:
            request = f" set community {net.communities['backup']} additive"
            maps[outward := "TO-BACKUP"] = [*maps["TO-OTHERS"], request]
        for family in FAMILIES:
            lines = [f"remote-as {asn}", f"timers connect {1 if family in session.families else 30}"]
            routes = ["activate", f"route-map {inward} in", f"route-map {outward} out"]
            process.neighbour(address(far, family), family, [*lines, *protections(session)], routes)
    for number, (prefix, tags) in enumerate(party.announced.items()):
        if tags:
            maps[f"TAG-{number}"] = ["permit 10", f" set community {tags}"]
        process.families[family_of(prefix)].append(
            f"network {prefix}" + f" route-map TAG-{number}" * bool(tags)
        )

    policy = [f"bgp community-list standard BOUGHT seq 5 permit {party.asn}:2"]
    policy += [line if line[0] == " " else f"route-map {name} {line}" for name in maps for line in maps[name]]
    party.router.frr["bgpd"] = [*policy, *process.text()]
    party.router.neighbours["bgp"] = sum(len(one.families) * one.configured for *_, one in ends)
