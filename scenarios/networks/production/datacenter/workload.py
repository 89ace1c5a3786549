"""Who uses what, what has to stay closed, and which failures have to be survived."""

from scenarios.networks.production.datacenter.edge import Outside
from scenarios.networks.production.datacenter.hall import Hall
from scenarios.networks.production.datacenter.services import BACKUP_BYTES, INTERNAL, Farm
from scenarios.networks.production.estate import EF, Service
from scenarios.networks.production.web import STORE_PORT

MONITORED = 12  # servers and leaves


def state(hall: Hall, farm: Farm, outside: Outside) -> None:
    _web(hall, farm, outside)
    _standby(hall, farm, outside)
    _tenants(hall)
    # No drill may take a target away.
    watched = [*farm.stores, *farm.resolvers, *farm.applications, *farm.name_servers, *hall.leaves]
    for target in hall.rng.sample(watched, MONITORED):
        hall.ping(farm.monitor, target, "monitoring", address=target.design.get("router_id", ""))
    _drills(hall, farm, outside)


def _web(hall: Hall, farm: Farm, outside: Outside) -> None:
    shop, api, admin = (farm.services[title] for title in ("shop", "api", INTERNAL))
    for n, user in enumerate(outside.users):
        hall.fetch(user, shop, 4_000 if n % 2 else 60_000)
        if n < 3:
            hall.fetch(user, api)
        if n < 2:
            hall.hold(user, api, 2)
            hall.ping(user, farm.name_servers[n], "public reachability")
            hall.closed(user, farm.balancers[0], admin.port, admin.address)
    for n, builder in enumerate(farm.builders):
        hall.fetch(builder, admin if n % 2 else api, 60_000)
    first = farm.builders[0]
    hall.hold(first, admin, 2)
    hall.ping(first, hall.rng.choice(farm.resolvers), "builds")
    hall.closed(first, hall.rng.choice(farm.stores), STORE_PORT)
    hall.closed(first, hall.rng.choice(farm.applications), 443)
    hall.fetch(farm.monitor, shop)
    hall.fetch(farm.monitor, admin, 4_000)


def _standby(hall: Hall, farm: Farm, outside: Outside) -> None:
    store = hall.rng.choice(farm.stores)
    hall.job(outside.vault, Service("backup", (store,), store.ip, STORE_PORT), BACKUP_BYTES)
    hall.ping(outside.desk, farm.monitor, "voice", EF)
    hall.ping(farm.monitor, outside.vault, "monitoring")
    hall.fetch(outside.desk, farm.services[INTERNAL], 4_000)
    hall.closed(outside.desk, store, STORE_PORT)


def _tenants(hall: Hall) -> None:
    for n, tenant in enumerate(hall.tenants):
        server, *clients = tenant.hosts
        service = Service(f"tenant {tenant.name}", (server,), server.ip, STORE_PORT)
        for client in clients[:2]:
            hall.fetch(client, service, 60_000)
        for client, other in zip(clients[1:], clients, strict=False):
            hall.ping(client, other, service.title)
        if n < 2:
            hall.hold(clients[-1], service)
            hall.ping(server, clients[0], service.title)
        hall.closed(clients[0], hall.tenants[n - 1].hosts[0])


def _drills(hall: Hall, farm: Farm, outside: Outside) -> None:
    transit = hall.rng.choice(outside.transits)
    facing = [hall.far(nic) for nic in hall.towards(transit, hall.borders)]
    hall.drill(f"the loss of transit from {transit.design['owner']}", facing)
    for node in (hall.rng.choice(hall.spines), hall.rng.choice([outside.primary, farm.balancers[-1]])):
        hall.drill(f"the loss of {node.name}", node.nics)
    tiers = [*hall.spines, *hall.borders]
    hall.can_lose([*hall.cores, *tiers, *farm.balancers], [nic for node in tiers for nic in node.nics])
