"""People write at random on three servers that sync at random, and an onlooker checks the end.

Every text is written once, so the onlooker knows which may be missing: those that somebody saw and
then replaced or deleted, and those of a memory that was erased.
"""

import json
from collections import Counter
from itertools import count

from loredb_client import LoreError

KEYS = ("k1", "k2")
KINDS = ("cites", "follows")
MAX_ROUNDS = 6


class Lost(AssertionError):
    pass


class CameBack(AssertionError):
    pass


class Diverged(AssertionError):
    pass


class History:
    """`users` says whose each place is. Two people's laptops sync only through their team."""

    def __init__(self, random, users, links):
        self.random = random
        self.done = Counter()
        self._users = users
        self._links = links
        self._numbers = count()
        self._families = {}  # for each text: the set of all that its memory has had anywhere
        self._makers = {}  # for each text: who made its memory
        self._written = {}  # for each text: who wrote it
        self._given_up = set()
        self._erased = set()
        self._hidden = set()
        self._tags = {}  # for each tag: the text that it was added to
        self._untagged = set()  # the texts whose memory may have lost its tags

    def write(self):
        """Have someone make one change somewhere."""
        place = self.random.choice(list(self._users))
        records = place.records()
        actions = {self._insert: 4}
        if records:
            actions |= {self._edit: 8, self._tag: 2, self._pin: 1, self._relate: 3}
            actions |= {self._delete: 2, self._undo: 1, self._erase: 1, self._hide_or_share: 1}
            actions |= {self._resolve: 1}
        (action,) = self.random.choices(list(actions), list(actions.values()))
        # Few memories get most of the changes, so that many cross.
        record = self.random.choice(self.random.choice([records[:3], records])) if records else None
        try:
            action(place, record)
        except LoreError as error:
            assert error.code in ("CONFLICT", "NOT_FOUND"), error
        else:
            self.done[action.__name__] += 1

    def settle(self):
        """Sync until nothing moves, which must be soon."""
        for _ in range(MAX_ROUNDS):
            before = self._version_counts()
            reports = [link.sync() for link in self._links]
            if self._version_counts() == before:
                assert not any(report.refused for report in reports), reports
                return
        raise Diverged("the servers go on changing each other")

    def check(self):
        self._check_erasures()
        self._check_texts()
        for link in self._links:
            here, there = map(self._contents, (link.here, link.there))
            if here != there:
                raise Diverged(f"only here: {here - there}; only there: {there - here}")
        self._check_tags()

    def _new_text(self, place):
        text = f"zq{next(self._numbers)}x"
        self._families[text] = {text}
        self._makers[text] = self._users[place]
        return text

    def _acknowledged(self, place, text, memory_id):
        """Note a text that is now stored, and that it has replaced what the memory had."""
        self._written[text] = self._users[place]
        earlier = [each for each in self._history(place, memory_id) if each != text]
        if earlier:
            self._given_up.add(earlier[-1])
            family = self._families[earlier[-1]]
            family.add(text)
            self._families[text] = family
            self._makers[text] = self._makers[earlier[-1]]

    def _history(self, place, memory_id):
        return [version.data for version in place.client.history(memory_id)]

    def _insert(self, place, _):
        text = self._new_text(place)
        key = self.random.choice([*KEYS, "", ""])
        visibility = self.random.choice(["shared"] * 4 + ["private"])
        if visibility == "private":
            self._hidden.add(text)
        if key:
            self._untagged.add(text)
        self._acknowledged(place, text, place.put(text, key=key, visibility=visibility))

    def _edit(self, place, record):
        text = self._new_text(place)
        place.call("update", id=record["id"], data=text)
        self._acknowledged(place, text, record["id"])

    def _tag(self, place, record):
        tag = f"t{next(self._numbers)}"
        place.call("update", id=record["id"], tags=[*record["tags"], tag])
        self._tags[tag] = record["data"]

    def _pin(self, place, record):
        place.call("update", id=record["id"], pinned=not record.get("pinned"))

    def _relate(self, place, record):
        other = self.random.choice(place.records()[:4])
        fields = {"kind": self.random.choice(KINDS), "remove": self.random.random() < 0.3}
        if other["id"] != record["id"]:
            place.call("relate", from_id=record["id"], to_id=other["id"], **fields)

    def _delete(self, place, record):
        place.call("delete", id=record["id"])
        self._given_up.add(record["data"])
        self._untagged.add(record["data"])

    def _undo(self, place, _):
        deletions = place.call("list_versions", deleted=True)["versions"]
        for version in deletions[:1]:
            place.call("undo", id=version["id"])

    def _erase(self, place, record):
        if self._makers[record["data"]] == self._users[place]:
            texts = self._history(place, record["id"])
            place.call("erase", id=record["id"])
            self._erased.update(texts)

    def _hide_or_share(self, place, record):
        if self._makers[record["data"]] == self._users[place]:
            visibility = "private" if record["visibility"] == "shared" else "shared"
            place.call("update", id=record["id"], visibility=visibility)
            self._hidden.add(record["data"])

    def _resolve(self, place, _):
        for pair in place.call("conflicts")["conflicts"][:1]:
            keep, other = self.random.sample([pair["a"], pair["b"]], 2)
            place.call("resolve", id=keep, other_id=other, keep_both=self.random.random() < 0.3)

    def _kin_of(self, texts):
        return {each for text in texts for each in self._families[text]}

    def _account_of(self, texts, faulty):
        """Tell where these texts are amiss, and what became of their memories everywhere."""
        kin = self._kin_of(texts)
        fields = ("id", "data", "key", "author", "editor", "visibility", "deleted", "archived")
        lines = [f"{texts} on {faulty.server.folder.name}"]
        for place in self._users:
            lines.append(f"{place.server.folder.name}, as {self._users[place]}:")
            versions = (each for each in place.versions() if each["data"] in kin)
            lines += dict.fromkeys(str([*map(each.get, fields)]) for each in versions)
        return "\n".join(lines)

    def _version_counts(self):
        return [len(place.versions()) for place in self._users]

    def _stranded(self):
        """Give the texts that may now be their writers' own, as their memory has been hidden."""
        hidden = self._kin_of(self._hidden) & self._written.keys()
        return {text for text in hidden if self._written[text] != self._makers[text]}

    def _check_erasures(self):
        erased = self._kin_of(self._erased) - self._stranded()
        for place in self._users:
            if back := {version["data"] for version in place.versions()} & erased:
                raise CameBack(self._account_of(back, place))

    def _check_texts(self):
        standing = self._written.keys() - self._given_up - self._kin_of(self._erased)
        hidden = self._kin_of(self._hidden)
        stranded = self._stranded()
        anywhere = {text for place in self._users for text in place.texts()}
        for place, user in self._users.items():
            others = {text for text in hidden if self._makers[text] != user}
            if lost := standing - set(place.texts()) - ((others | stranded) & anywhere):
                raise Lost(self._account_of(lost, place))
            private = {each["data"] for each in place.records() if each["visibility"] == "private"}
            own = {text for text in private if user in (self._makers[text], self._written[text])}
            assert private == own, self._account_of(private - own, place)

    def _check_tags(self):
        may_lack = self._kin_of(self._erased | self._untagged | self._hidden)
        for place in self._users:
            tags = {tag for version in place.versions() for tag in version["tags"]}
            if lost := {tag for tag, text in self._tags.items() if text not in may_lack} - tags:
                raise Lost(f"the tags {lost} on port {place.server.port}")

    def _contents(self, place):
        fields = ("data", "key", "pinned", "visibility", "ended_at")
        records = place.records()
        described = Counter(
            json.dumps([*map(record.get, fields), sorted(record["tags"])]) for record in records
        )
        return described + Counter(place.edges())


def try_to_sync(link):
    """Sync as far as the network lets it."""
    try:
        link.sync()
    except LoreError as error:
        assert error.code == "UNAVAILABLE", error
        return False
    return True
