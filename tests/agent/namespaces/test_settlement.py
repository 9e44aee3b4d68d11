"""Which repositories share a memory: real repositories, the real hook and a real server."""

import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from uuid import uuid4

import pytest

from bench.harness.deployment import LOREDB, Deployment
from bench.harness.host import HostSession, user_environment
from loredb.model.errors import LoreError
from loredb_agent.config.settings import load_settings
from loredb_agent.hook.session import settings_for
from loredb_agent.namespaces.settlement import Settler
from loredb_client import Client
from tests.agent.mcp.jsonrpc import Stdio, message
from tests.support import Wire, eventually, git, user

SQS = "We decided to use SQS for the export queue."
UTC = "We decided to use UTC in all of the logs."


class World:
    """Repositories and people. `ann` may use any namespace; `bob` and `reader` only acme/*."""

    def __init__(self, port, folder, monkeypatch):
        self.port, self.folder, self.monkeypatch = port, folder, monkeypatch
        self.numbers = count()

    def repository(self, origin=None, **remotes):
        folder = self.folder / f"{next(self.numbers)}/code"
        git(folder, "init", "-b", "main")
        self.commit(folder)
        for name, url in ({"origin": origin} | remotes).items():
            if url:
                git(folder, "remote", "add", name, url)
        return folder

    def commit(self, folder):
        git(folder, "commit", "--allow-empty", "-m", uuid4().hex)

    def clone(self, source, origin=None, *flags, **remotes):
        folder = self.folder / f"{next(self.numbers)}/code"
        git(self.folder, "clone", *flags, f"file://{source}", folder)
        if origin:
            git(folder, "remote", "set-url", "origin", origin)
        for name, url in remotes.items():
            git(folder, "remote", "add", name, url)
        return folder

    def session(self, folder, who="ann", **settings):
        usual = {"port": self.port, "token": who, "distil": "off"}
        return HostSession(self.folder / who, folder, **usual | settings)

    def start(self, folder, who="ann"):
        """The briefing, and what the user is told."""
        output = self.session(folder, who).fire("SessionStart")
        briefing = output.get("hookSpecificOutput", {}).get("additionalContext", "")
        return briefing, output.get("systemMessage", "")

    def knows(self, folder, who="ann"):
        briefing, _ = self.start(folder, who)
        return [fact for fact in (SQS, UTC) if fact in briefing]

    def say(self, folder, fact, who="ann"):
        self.session(folder, who).converse(user(fact))

    def loredb(self, folder, *arguments, who="ann"):
        return subprocess.run(
            [*LOREDB, *arguments],
            cwd=folder,
            env=self.session(folder, who).environment,
            capture_output=True,
            text=True,
        )

    def obey(self, folder, notice, who="ann"):
        """Run the first command that a notice names."""
        _, *arguments = shlex.split(re.search("`(.+?)`", notice)[1])
        done = self.loredb(folder, *arguments, who=who)
        assert done.returncode == 0, done.stderr

    def become(self, who):
        self.monkeypatch.setattr("os.environ", self.session(self.folder, who).environment)

    def settle(self, folder, who="ann"):
        """The namespace and the notice of a session's start, without the cost of a process."""
        self.become(who)
        settings, notice = settings_for(folder, time.monotonic() + 30, True)
        return settings.namespace, notice

    def namespace(self, folder, who="ann"):
        return self.settle(folder, who)[0]

    def wire(self, namespace):
        return Wire(self.port, token="root", agent_id=namespace)

    def fill(self, folder, who="ann"):
        """Put a memory in a folder's namespace, and give the namespace."""
        self.wire(namespace := self.namespace(folder, who)).put(SQS)
        return namespace


@pytest.fixture
def world(team, tmp_path, monkeypatch):
    environment = user_environment(tmp_path / "ann", {})
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        environment.pop(name, None)
    monkeypatch.setattr("os.environ", environment)
    return World(team.port, tmp_path, monkeypatch)


@pytest.fixture
def api(namespace):
    """A repository's NAME that no other test has."""
    return namespace


def github(path):
    return f"git@github.com:{path}.git"


def gitlab(path):
    return f"https://gitlab.com/{path}"


# Unrelated repositories


def test_products_of_one_template_are_apart_and_a_fork_shares(world, api):
    template = world.repository(upstream := github(f"tpl/{api}"))
    shop = world.clone(template, github(f"acme/{api}-shop"), upstream=upstream)
    blog = world.clone(template, github(f"acme/{api}-blog"), upstream=upstream)
    fork = world.clone(shop, github(f"ann/{api}-shop"), upstream=github(f"acme/{api}-shop"))
    world.say(shop, SQS)
    world.say(blog, UTC)
    assert [world.knows(each) for each in (shop, blog, fork)] == [[SQS], [UTC], [SQS]]
    assert world.settle(shop) == (f"acme/{api}-shop", "")
    assert world.namespace(fork, "bob") == f"acme/{api}-shop"  # who has no grant for the fork
    assert world.namespace(world.clone(shop, github(f"ann/{api}-shop"))) == f"acme/{api}-shop"


@pytest.mark.parametrize("without_origin_first", [False, True])
def test_a_clone_of_a_template_leaves_its_namespace(world, api, without_origin_first):
    shop = world.repository(github(f"tpl/{api}"))
    world.fill(shop)
    git(shop, "remote", "remove", "origin")
    if without_origin_first:
        assert world.namespace(shop) == f"tpl/{api}"
    git(shop, "remote", "add", "origin", github(f"acme/{api}-shop"))
    namespace, notice = world.settle(shop)
    assert (namespace, f"tpl/{api}" in notice) == (f"acme/{api}-shop", True)


def test_namesakes_on_two_hosts_are_apart_under_one_grant(world, api):
    first = world.repository(github(f"acme/{api}"))
    second = world.repository(gitlab(f"acme/{api}"))
    world.say(first, SQS, "bob")
    world.say(second, UTC, "bob")
    assert [world.knows(each, "reader") for each in (first, second)] == [[SQS], [UTC]]
    assert world.namespace(first) == f"acme/{api}"
    shallow = world.clone(second, f"git@gitlab.com:acme/{api}.git", "--depth=1")
    assert world.namespace(shallow) == f"acme/{api}@gitlab.com"


def test_another_repository_at_the_same_path_is_apart(world):
    folder = world.repository()
    first = world.fill(folder)
    shutil.rmtree(folder)
    git(folder, "init")
    world.commit(folder)
    namespace, notice = world.settle(folder)
    assert namespace != first and first in notice
    assert world.namespace(world.clone(folder)) == namespace


def test_teammates_who_race_agree(world, api):
    sources = [world.repository(url(f"acme/{api}")) for url in (github, gitlab)]
    urls = [url(f"acme/{api}") for url in (github, gitlab)]
    clones = [world.clone(source, url) for source, url in zip(sources * 3, urls * 3, strict=True)]
    with ThreadPoolExecutor(len(clones)) as pool:
        world.become("ann")
        deadline = time.monotonic() + 60
        names = list(pool.map(lambda each: settle_alone(each, world.port, deadline), clones))
    assert len(set(names[::2])) == len(set(names[1::2])) == 1
    assert names[0] != names[1] and f"acme/{api}" in names


def settle_alone(folder, port, deadline):
    with Client(port=port, token="bob") as client:
        return Settler(load_settings(folder), client.call, deadline).settle().namespace


def test_whoever_is_overtaken_between_looking_and_claiming_looks_again(world, api):
    slow, quick = (world.repository(url(f"acme/{api}")) for url in (github, gitlab))
    world.become("bob")
    with Client(port=world.port, token="bob") as client:

        def call(operation, **fields):
            if operation == "transact":
                assert world.namespace(quick, "bob") == f"acme/{api}"
            return client.call(operation, **fields)

        assert Settler(load_settings(slow), call).settle().namespace == f"acme/{api}@github.com"


# Clones of one repository

FORMS = {
    "acme/{}": [
        "git@github.com:Acme/{}.git",
        "https://ann:secret@github.com/acme/{}",
        "ssh://git@ssh.github.com:443/acme/{}.git/",
        "git://www.github.com/acme/{}",
        "work:acme/{}",
        "git@included:acme/{}",
        "gh:{}",
    ],
    "acme/my-web/{}": [
        "git@ssh.dev.azure.com:v3/acme/My%20Web/{}",
        "https://acme@dev.azure.com/acme/My%20Web/_git/{}",
        "https://acme.visualstudio.com/DefaultCollection/My%20Web/_git/{}",
        "acme@vs-ssh.visualstudio.com:v3/acme/My%20Web/{}",
    ],
    "acme/{0}/{0}": ["https://dev.azure.com/acme/_git/{}", "git@ssh.dev.azure.com:v3/acme/{0}/{0}"],
    "web/{}": [
        "https://git.example/scm/web/{}.git",
        "ssh://git@git.example:7999/web/{}.git",
        "https://git.example:8443/bitbucket/scm/WEB/{}.git",
    ],
    "scm/web/{}": ["https://gitlab.com/scm/web/{}", "git@gitlab.com:scm/web/{}"],
    "git.example/{}": ["git.example:{}.git", "ssh://git.example/~/{}.git"],
}


@pytest.mark.parametrize("expected", FORMS)
def test_every_form_of_a_url_gives_one_namespace_without_any_history(world, api, expected):
    (ssh := world.folder / "ann/.ssh").mkdir(parents=True)
    (ssh / "config").write_text("Include conf.*\nHost home work\n  HostName=github.com # ours\n")
    (ssh / "conf.1").write_text(
        "Host * !included !work !*.*\nHostName x\nHost inc*\nHostname github.com"
    )
    (ssh.parent / ".gitconfig").write_text('[url "git@github.com:acme/"]\ninsteadOf = gh:\n')
    for form in FORMS[expected]:
        git(empty := world.folder / uuid4().hex, "init")
        git(empty, "remote", "add", "origin", form.format(api))
        assert world.settle(empty) == (expected.format(api), ""), form
    kept = "".join(path.read_text() for path in ssh.parent.glob(".local/**/checkouts/*/*"))
    assert api in kept and "secret" not in kept


@pytest.mark.parametrize("expected", ["acme/my-web/{}", "web/{}"])
def test_azure_and_bitbucket_clones_are_briefed_alike(world, api, expected):
    one, other = (form.format(api) for form in FORMS[expected][:2])
    world.say(first := world.repository(one), SQS)
    assert world.knows(world.clone(first, other), "root") == [SQS]


def test_a_users_own_mirror_does_not_rename_the_project(world, api):
    folder = world.repository(f"https://github.com/acme/{api}")
    git(folder, "config", "url.https://cache.example/github/.insteadOf", "https://github.com/")
    assert world.namespace(folder) == f"acme/{api}"


def test_history_joins_hosts_that_nothing_else_does(world, api):
    first = world.repository(f"https://code.example/acme/{api}")
    world.fill(first)
    world.commit(first)
    by_ssh = f"git@10.0.0.7:acme/{api}"
    assert world.settle(world.clone(first, by_ssh)) == (f"acme/{api}", "")
    assert world.settle(world.clone(first, by_ssh, "--depth=1")) == (f"acme/{api}", "")
    # Nothing at all ties this one to the others.
    stranger = world.clone(first, f"unknown:acme/{api}", "--depth=1")
    namespace, notice = world.settle(stranger)
    assert namespace == f"acme/{api}@unknown"
    world.obey(stranger, notice)
    assert world.settle(stranger) == (f"acme/{api}", "")


@pytest.mark.parametrize("is_hosted", [False, True])
def test_worktrees_and_local_clones_share(world, api, is_hosted):
    first = world.repository(github(f"acme/{api}") if is_hosted else None)
    git(first, "worktree", "add", tree := world.folder / "tree")
    git(world.folder, "clone", "--bare", first, bare := world.folder / "bare.git")
    clone = world.clone(first)
    others = (tree, clone, world.clone(clone, None, "--depth=1"), world.clone(bare))
    assert {world.namespace(each) for each in others} == {world.namespace(first)}


def test_an_empty_repository_and_a_changed_root_keep_their_namespace(world, api):
    git(folder := world.folder / "new", "init")
    git(folder, "remote", "add", "origin", github(f"acme/{api}"))
    assert world.fill(folder) == f"acme/{api}"
    for change in (["-m", "first"], ["--amend", "-m", "again"]):
        git(folder, "commit", "--allow-empty", *change)
        assert world.settle(folder) == (f"acme/{api}", "")
        mirror = world.clone(folder, f"{uuid4().hex}:acme/{api}")
        assert world.settle(mirror) == (f"acme/{api}", "")


# A remote is added, renamed or moved


def test_the_memory_follows_a_first_remote_and_its_moves(world, api):
    folder = world.repository()
    world.say(folder, SQS)
    for change in (
        ["add", "origin", github(f"ann/{api}")],
        ["set-url", "origin", github(f"acme/{api}")],
        ["set-url", "origin", gitlab(f"acme/{api}")],
        ["rename", "origin", "gitlab"],
        ["add", "colleague", github(f"cy/{api}-mine")],
        ["remove", "colleague"],
        ["remove", "gitlab"],
    ):
        git(folder, "remote", *change)
        briefing, notice = world.start(folder)
        assert (SQS in briefing, notice) == (True, ""), change
    assert world.knows(world.clone(folder, github(f"acme/{api}")), "root") == [SQS]


def test_a_remote_added_in_mid_session_splits_nothing(world, api):
    (session := world.session(folder := world.repository())).converse(user(SQS))
    git(folder, "commit", "--amend", "--allow-empty", "-m", "tidier")
    git(folder, "remote", "add", "origin", github(f"acme/{api}"))
    session.converse(user(UTC))
    git(folder, "commit", "--amend", "--allow-empty", "-m", "tidier still")
    assert world.knows(folder) == [SQS, UTC]


def test_a_project_with_nothing_to_keep_takes_its_new_name(world, api):
    world.settle(folder := world.repository())
    git(folder, "remote", "add", "origin", github(f"acme/{api}"))
    assert world.settle(folder) == (f"acme/{api}", "")


def test_the_memory_follows_git_init_and_a_moved_folder(world):
    (folder := world.folder / "plain").mkdir()
    first = world.fill(folder)
    git(folder, "init")
    assert world.settle(folder) == (first, "")
    assert world.settle(folder.rename(world.folder / "elsewhere")) == (first, "")


def test_a_new_name_is_told_with_the_command_that_mends_it_for_everyone(world, api):
    world.say(folder := world.repository(github(f"acme/{api}")), SQS, "bob")
    git(folder, "remote", "set-url", "origin", renamed := github(f"acme/{api}-server"))
    briefing, notice = world.start(folder, "bob")
    assert SQS not in briefing and f"`loredb project use acme/{api}`" in notice
    world.obey(folder, notice, "bob")
    assert world.settle(folder, "bob") == (f"acme/{api}", "")
    assert world.knows(world.clone(folder, renamed), "reader") == [SQS]


def test_a_notice_ends_after_five_starts(world, api):
    world.fill(folder := world.repository(github(f"acme/{api}")))
    git(folder, "remote", "set-url", "origin", github(f"acme/{api}-other"))
    assert [bool(world.settle(folder)[1]) for _ in range(7)] == [True] * 5 + [False] * 2
    assert f"loredb project use acme/{api}" in world.loredb(folder, "project", "settle").stdout


@pytest.mark.parametrize("url", [github("other/{}"), gitlab("acme/{}")])
@pytest.mark.parametrize("has_a_session_before_fetching", [False, True])
def test_set_url_to_another_project_joins_nothing(world, api, url, has_a_session_before_fetching):
    folder = world.clone(world.repository(), github(f"acme/{api}"))
    old = world.fill(folder)
    other = world.repository(url.format(api))
    git(folder, "remote", "set-url", "origin", url.format(api))
    if has_a_session_before_fetching:
        assert world.namespace(folder) == old  # it still holds the old project's code
    git(folder, "fetch", other, "+main:refs/remotes/origin/main")
    git(folder, "reset", "--hard", "origin/main")
    namespace, notice = world.settle(folder)
    assert namespace != old and old in notice
    assert world.namespace(other, "root") == namespace


def test_a_true_clone_undoes_a_mistaken_set_url(world, api):
    old = world.fill(folder := world.repository(github(f"acme/{api}")))
    git(folder, "remote", "set-url", "origin", url := github(f"other/{api}"))
    assert world.namespace(folder) == old
    assert world.namespace(world.clone(world.repository(), url)) == f"other/{api}"


def test_following_never_shuts_a_teammate_out(world, api):
    world.say(folder := world.repository(), SQS)
    git(folder, "remote", "add", "origin", url := github(f"acme/{api}"))
    assert world.knows(folder) == [SQS]
    world.say(bobs := world.clone(folder, url), UTC, "bob")
    briefing, notice = world.start(folder)
    assert UTC in briefing and "loredb project copy" in notice
    world.obey(folder, notice)
    world.obey(folder, notice)
    assert (world.knows(bobs, "bob"), world.settle(folder)[1]) == ([SQS, UTC], "")
    assert world.wire(f"acme/{api}").ok("count", type="semantic")["count"] == 2


def test_adding_an_upstream_does_not_take_a_team_from_its_memories(world, api):
    world.fill(folder := world.repository(github(f"acme/{api}")))
    world.wire(f"oss/{api}").put(UTC)
    git(folder, "remote", "add", "upstream", github(f"oss/{api}"))
    assert world.settle(folder) == (f"acme/{api}", "")


# Namespaces of release 0.1.0, which have no claim


@pytest.mark.parametrize(
    ("former", "urls"),
    [
        ("acme/{}", [github("acme/{}"), "https://github.com/acme/{}"]),
        ("v3/acme/my%20web/{}", FORMS["acme/my-web/{}"][::-1]),
        ("acme/my%20web/_git/{}", FORMS["acme/my-web/{}"]),
        ("scm/web/{}", FORMS["web/{}"][1:]),
        ("bitbucket/scm/web/{}", FORMS["web/{}"][::-1]),
    ],
)
def test_an_old_namespace_stays_in_use_by_every_form_of_its_url(world, api, former, urls):
    world.wire(former.format(api)).put(SQS)
    source = world.repository()
    for url in urls:
        assert world.settle(world.clone(source, url.format(api))) == (former.format(api), "")


def test_an_old_namespace_goes_to_the_repository_whose_code_it_cites(world, api):
    owner, stranger = (world.repository(url(f"acme/{api}")) for url in (github, gitlab))
    code = {"commit": git(owner, "rev-parse", "HEAD"), "files": {"src/pool.py": "0" * 40}}
    world.wire(f"acme/{api}").put(SQS, metadata={"code": code})
    assert world.namespace(stranger) == f"acme/{api}@gitlab.com"
    assert world.settle(owner) == (f"acme/{api}", "")


def test_a_squashed_branch_does_not_disown_an_old_namespace(world, api):
    (world.repository(github(f"acme/{api}")) / "pool.py").touch()
    code = {"commit": "1" * 40, "files": {"pool.py": "0" * 40}}
    world.wire(f"acme/{api}").put(SQS, metadata={"code": code})
    assert world.settle(world.folder / "0/code") == (f"acme/{api}", "")


def test_memories_in_a_templates_namespace_are_one_command_away(world, api):
    world.wire(f"tpl/{api}").put(SQS)
    shop = world.repository(github(f"acme/{api}-shop"), upstream=github(f"tpl/{api}"))
    briefing, notice = world.start(shop)
    assert SQS not in briefing
    world.obey(shop, notice)
    assert world.knows(shop) == [SQS]
    assert world.wire(f"tpl/{api}").ok("count")["count"] == 1


# Tokens, outages and settings


def test_a_reader_claims_nothing_and_gives_way(world, api):
    theirs, ours = (world.repository(url(f"acme/{api}")) for url in (github, gitlab))
    assert world.settle(ours, "reader") == (f"acme/{api}", "")
    assert world.fill(theirs) == f"acme/{api}"
    assert world.namespace(ours, "reader") == f"acme/{api}@gitlab.com"
    done = world.loredb(ours, "project", "use", f"acme/{api}", who="reader")
    assert "Other clones do not" in done.stdout
    assert world.settle(ours, "reader") == (f"acme/{api}", "")
    assert world.namespace(ours) == f"acme/{api}@gitlab.com"


def test_a_checkout_follows_by_itself_when_it_cannot_tell_the_server(world, api):
    world.fill(folder := world.repository(github(f"acme/{api}")), "bob")
    git(folder, "remote", "set-url", "origin", github(f"bob/{api}"))
    assert [world.settle(folder, "bob") for _ in range(2)] == [(f"acme/{api}", "")] * 2


def test_captures_made_before_the_server_was_ever_up_reach_their_own_project(tmp_path, world):
    deployment = Deployment(tmp_path / "server", "flags", embedder="none")
    world.port = deployment.port
    first, second, third = (world.repository(url("acme/api")) for url in (github, gitlab, github))
    assert "no answer from" in world.start(second)[1]
    world.say(second, UTC)
    git(third, "remote", "set-url", "origin", github("acme/before"))
    world.say(third, SQS)
    git(third, "remote", "set-url", "origin", github("acme/after"))
    with deployment.running():
        assert (world.knows(first), world.knows(second)) == ([], [UTC])
        assert world.wire("acme/api").ok("count")["count"] == 0
        briefing, notice = world.start(third)
        assert SQS not in briefing
        world.obey(third, notice)
        assert world.knows(third) == [SQS]


def test_a_hook_that_runs_out_of_time_sends_nothing_and_settles_behind(world, api):
    world.fill(world.repository(github(f"acme/{api}")))
    folder = world.repository(gitlab(f"acme/{api}"))
    script = (
        "import pathlib, time;"
        "from loredb_agent.hook.wire import Wire;"
        "from loredb_agent.hook.session import settings_for;"
        "settings, _ = settings_for(pathlib.Path(), time.monotonic(), True);"
        "Wire(settings.server, settings.namespace, time.monotonic() + 30).call('count')"
    )
    environment = world.session(folder).environment
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert "still being settled" in done.stderr
    eventually(lambda: load_settings(folder).settled_namespace == f"acme/{api}@gitlab.com")


def test_a_settled_prompt_needs_neither_git_nor_the_server(world, api):
    world.settle(folder := world.repository(github(f"acme/{api}")))
    script = (
        "import pathlib, sys;"
        "from loredb_agent.hook.session import settings_for;"
        "before = set(sys.modules);"
        "sys.addaudithook(lambda name, _: name.startswith(('socket', 'subprocess')) and 1 / 0);"
        "print(settings_for(pathlib.Path(), 0, False)[0].namespace, *set(sys.modules) - before)"
    )
    environment = world.session(folder).environment
    output = subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment)
    assert output.split() == [f"acme/{api}".encode()]


def test_settling_imports_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules);"
        "import loredb_agent.hook.settlement, loredb_agent.git.reftable;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(names) - sys.stdlib_module_names == {"loredb", "loredb_agent"}


def test_a_claim_is_not_among_the_memories(world, api):
    folder = world.repository(github(f"acme/{api}"))
    assert "- [#" not in world.start(folder)[0]
    wire = world.wire(f"acme/{api}")
    assert wire.ok("count", collection="repository")["count"] == 1
    assert wire.ok("count")["count"] == 0
    assert wire.ids() == wire.ids("recall", query="repository namespace record") == []
    world.settle(folder)
    assert wire.ok("get", collection="repository", key=f"acme/{api}")["record"]["version"] == 1


@pytest.mark.parametrize(
    "fields",
    [{}, {"hosts": 7, "forward": ["x"]}, {"hosts": ["github.com"], "commits": ["--all", 1]}],
)
def test_a_spoilt_claim_is_mended(world, api, fields):
    world.wire(f"acme/{api}").put("x", collection="repository", key=f"acme/{api}", metadata=fields)
    assert world.settle(world.repository(github(f"acme/{api}"))) == (f"acme/{api}", "")


def test_a_named_namespace_always_wins(world, api):
    world.fill(world.repository(github(f"acme/{api}")))
    world.settle(folder := world.repository(gitlab(f"acme/{api}")))
    assert SQS in world.session(folder, namespace=f"acme/{api}").context("SessionStart")
    (folder / ".loredb.toml").write_text(f'namespace = "acme/{api}"')
    assert world.settle(folder) == (f"acme/{api}", "")
    assert "always wins" in world.loredb(folder, "project", "use", "acme/x").stderr


def test_commands_and_tools_settle_as_the_hook_does(world, api):
    first, second = (world.repository(url(f"acme/{api}")) for url in (github, gitlab))
    assert world.loredb(second, "export").returncode == 0  # which only looks, so claims nothing
    assert world.loredb(first, "remember", SQS).stdout.endswith(f" in acme/{api}\n")
    assert world.loredb(second, "export").stdout == ""
    world.monkeypatch.chdir(second)
    tools = Stdio(world.folder / "ann", port=world.port, token="ann")
    with tools.process:
        tools(message("tools/call", name="memory_save", arguments={"text": UTC}))
    assert (world.knows(first), world.knows(second)) == ([SQS], [UTC])


def test_use_refuses_bad_names_and_can_be_taken_back(world, api):
    folder = world.repository(github(f"acme/{api}"))
    world.become("bob")
    with Client(port=world.port, token="bob") as client:

        def use(name):
            return Settler(load_settings(folder), client.call).use(name).namespace

        assert [use(f"acme/{api}-x"), use(f"acme/{api}")] == [f"acme/{api}-x", f"acme/{api}"]
        with pytest.raises(LoreError, match="no grant for secret"):
            use("secret")
    assert "printable" in world.loredb(folder, "project", "use", "a\nb").stderr
    assert "no memories" in world.loredb(folder, "project", "copy", f"acme/{api}-x").stderr
