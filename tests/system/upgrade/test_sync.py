"""`loredb sync` with a server of the last release, before and after that is upgraded."""

from bench.harness.deployment import Deployment
from bench.speed.builds import CHECKOUT, PROGRAM
from tests.system.sync.places import SETTINGS, Link, Place, running


def test_it_is_refused_by_name_and_loses_nothing(release, tmp_path):
    server = Deployment(tmp_path / "team", "serve", **SETTINGS)
    server.program = PROGRAM
    server.environment |= release.environment
    with server.running(), running(tmp_path / "laptop") as own:
        laptop = Place(own, "shop")
        team = Place(server, "shop")
        laptop.put("ours")
        team.put("theirs")
        command = Link(laptop, team, tmp_path / "link")
        complaint = "loredb: team runs LoreDB 0.1.0 without sync: upgrade it to 0.2.0 or later\n"
        assert command.run() == (1, complaint)

        server.stop()
        server.environment |= CHECKOUT.environment
        server.start()
        team.client.close()
        assert command.run()[0] == 0
        assert laptop.texts() == team.texts() == ["ours", "theirs"]
