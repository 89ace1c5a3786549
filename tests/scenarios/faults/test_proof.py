from scenarios.faults import catalogue
from scenarios.faults.symptoms import Unreachable
from tests.support.episodes import prepared


def test_routes_that_move_as_the_patience_ends_do_not_change_the_site(monkeypatch):
    moves = ["ip route add blackhole 192.0.2.1", "ip route del blackhole 192.0.2.1"]

    class AmidMoves(Unreachable):
        def find(self, lab, facts):
            if moves:
                assert lab.run(facts.routers[0].name, moves.pop(0)).ok
            return super().find(lab, facts)

    monkeypatch.setattr(catalogue()["link_down"], "symptom", AmidMoves)
    monkeypatch.setattr(catalogue()["link_down"], "patience_seconds", 0)
    with prepared("problem=localize scenario=routed fault=link_down") as episode:
        assert not moves and episode.record.truth["skipped"] == []
