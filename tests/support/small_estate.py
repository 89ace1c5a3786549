"""The smallest network with all that production networks share, for tests that need no particular one."""

from scenarios.networks.ospf import join, run_ospf
from scenarios.networks.production import names, qos, web
from scenarios.networks.production.estate import EF, Estate, Service

SMALL = "scenario=l2 scenario._target_=tests.support.small_estate.SmallEstate"


class SmallEstate:
    def generate(self, size, seed):
        net = Estate("small", size, seed)
        office, core, farm = routers = [net.device(name, "router", "A router") for name in ("r1", "r2", "r3")]
        direct = join(net, office, farm, 0)
        wan = join(net, office, core, 0)
        for nic in (*direct, *wan, *join(net, core, farm, 0)):
            nic.design["cost"] = 10
        pc = net.device("pc", "host", "A desktop")
        partner = net.device("partner", "server", "A supplier's site", owner="the supplier")
        lb, app1, app2, db, ns, cache = servers = [
            net.device(name, "server", "A server") for name in ("lb", "app1", "app2", "db", "ns", "cache")
        ]
        for router, hosts, mbit in ((office, [pc], 20), (core, [partner], 100), (farm, servers, 100)):
            net.attach(router, *hosts, mbit=mbit).design |= {"area": 0, "passive": True}
        for router in routers:
            run_ospf(net, router)

        web.store(net, db)
        web.store(net, partner, ["www.supplier.test"], sizes=[3_000_000])
        for app in (app1, app2):
            web.application(net, app, ["shop.corp.test"], [db.ip])
        web.balancer(lb, {"shop": (lb.ip, {"app1": app1.ip, "app2": app2.ip})})
        names.primary(ns, {"corp.test": {"shop": [lb.ip]}, "supplier.test": {"www": [partner.ip]}})
        names.resolver(cache, {"corp.test": [ns.ip], "supplier.test": [ns.ip]})
        names.use(pc, [cache.ip])
        if size != "s":
            _add_more(net, wan[1], {"shop": [lb.ip]})
        shop = Service("shop", (lb,), lb.ip, name="shop.corp.test", origins=(db,))
        supplier = Service("supplier", (partner,), partner.ip, name="www.supplier.test")
        net.fetch(pc, shop, 60_000)
        net.fetch(pc, supplier)
        net.hold(pc, shop, 2)
        net.job(pc, supplier, 3_000_000)
        net.ping(pc, lb, "monitoring")
        net.ping(partner, cache, "voice", EF)
        farm.rules["forward"] = [f"ip daddr {db.ip} tcp dport {web.STORE_PORT} counter reject"]
        net.closed(pc, db, web.STORE_PORT)
        net.drill("the loss of the direct link", direct[:1])
        net.document(
            "Design notes", ["The office reaches the farm directly, and through r2 if that link fails."]
        )
        return net.finish("Three OSPF routers between an office and a farm.", {"ospf", "frr", "router"})


def _add_more(net, wan, records):
    """Sites for the faults of names and classes, and a filter that only the drill brings into use."""
    shop = f"ip daddr {net.nodes['lb'].ip} tcp dport 443"
    wan.node.rules["forward"] = [
        f"{shop} counter accept",
        f"iifname {wan.name} oifname eth1 tcp dport 443 counter reject",
    ]
    pc, db, ns, cache, app1, partner = map(net.nodes.get, ("pc", "db", "ns", "cache", "app1", "partner"))
    qos.shape(wan.node, {wan: 10})
    net.ping(pc, partner, "voice", EF)
    many = [f"10.9.0.{n}" for n in range(1, 41)]
    net.loopback(partner, *many)
    wan.node.frr["ospfd"].append(" redistribute kernel")
    wan.node.startup.append(f"ip route add 10.9.0.0/24 via {partner.ip}")
    zones = {"corp.test": records, "supplier.test": {"www": [partner.ip], "cdn": many}}
    names.primary(ns, zones, [db.ip])
    names.secondary(db, list(zones), ns.ip)
    for resolver in (cache, app1):
        names.resolver(resolver, {zone: [ns.ip, db.ip] for zone in zones})
    names.use(pc, [cache.ip, app1.ip])
    web.store(net, partner, ["www.supplier.test", "cdn.supplier.test"], sizes=[3_000_000])
    net.fetch(pc, Service("cdn", (partner,), many[0], name="cdn.supplier.test"))
