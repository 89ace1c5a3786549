"""Faults in a service's tiers, which only some of its requests meet."""

import re
from collections.abc import Iterator
from random import Random

from scenarios.faults.base import Change, Site
from scenarios.faults.edits import saved
from scenarios.faults.production.base import Fails, FailsAtTimes, ProductionFault, in_service, own
from scenarios.measure.facts import Facts
from scenarios.networks.production.web import HAPROXY, NGINX, STORE_PORT


class CertificateExpired(ProductionFault):
    """One backend of a pool still serves a certificate that has run out."""

    name = "certificate_expired"
    family = "services"
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(name) for name in sorted({member for _, _, member in members(facts)})]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        found = re.search(r"ssl_certificate .*\n.*ssl_certificate_key .*", saved(facts, site.device, NGINX))
        assert found
        return in_service(facts, site.device, NGINX, found[0], found[0].replace("-2024.", "-2023."), "nginx")


class HealthCheckTooShallow(ProductionFault):
    """A balancer's health check passes a backend that cannot serve, and so keeps it in the pool."""

    name = "health_check_too_shallow"
    family = "redundancy"
    has_one_cure = False
    symptom = Fails

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(front, variant=pool, also=((member, None),)) for front, pool, member in members(facts)]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        """The backend stays dead. Pools are there to survive that."""
        check = shallow_check(facts, site.device, site.variant)
        return Change([*check.apply, *cut_off(facts, site.also[0][0]).apply], check.repair)


class StoreRateLimited(ProductionFault):
    """A store limits the rate of each download so much that the periodic job cannot end in time."""

    name = "store_rate_limited"
    family = "state"
    symptom = FailsAtTimes
    patience_seconds = 30

    def sites(self, facts: Facts) -> list[Site]:
        return [Site(name) for name in sorted({flow.target for flow in facts.flows if flow.kind == "job"})]

    def change(self, facts: Facts, site: Site, rng: Random) -> Change:
        right = f"{' ' * 12}root /srv;\n"
        limit = right.replace("root /srv", f"limit_rate {rng.choice([100, 128, 150])}k")
        return in_service(facts, site.device, NGINX, right, right + limit, "nginx")


def members(facts: Facts) -> Iterator[tuple[str, str, str]]:
    """Each balancer that is in service, with each pool that users fetch from, and each of its several members."""
    used = {flow.address for flow in facts.flows if flow.kind == "web"}
    for device in own(facts):
        for section in saved(facts, device.name, HAPROXY).split("\nlisten ")[1:]:
            servers = re.findall(r"(?m)^ +server \S+ ([\d.]+):", section)
            if len(servers) > 1 and used & device.held & set(re.findall(r"bind ([\d.]+):", section)):
                for address in servers:
                    yield device.name, section.split()[0], facts.owners[address].device


def shallow_check(facts: Facts, front: str, pool: str) -> Change:
    found = re.search(rf"(?s)listen {re.escape(pool)}\n.*?GET /healthz", saved(facts, front, HAPROXY))
    assert found
    return in_service(facts, front, HAPROXY, found[0], found[0].replace("/healthz", "/ping"), "haproxy")


def cut_off(facts: Facts, member: str) -> Change:
    """The backend looks for its stores on a port that they do not have."""
    found = re.search(r"(?s)upstream store \{.*?\}", saved(facts, member, NGINX))
    assert found
    return in_service(facts, member, NGINX, found[0], found[0].replace(f":{STORE_PORT}", ":8080"), "nginx")
