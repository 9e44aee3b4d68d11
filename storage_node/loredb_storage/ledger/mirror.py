"""Making a memory follow its source, without undoing what people have done to it here.

`IngestItem.Mirror` in ingest.proto states the rules.
"""

from copy import copy
from dataclasses import replace
from hashlib import blake2b

import orjson

from loredb.model import limits
from loredb.model.errors import Code, LoreError, refused
from loredb.model.memories import owner_of
from loredb.model.notes import imported_of
from loredb.model.vectors import to_bytes
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, VISIBILITY_PRIVATE
from loredb_storage.disk.format_pb2 import Baseline
from loredb_storage.ledger import erased_passages, merge, revision, synced_imports
from loredb_storage.ledger.mutations import stamp
from loredb_storage.ledger.origins import Origin
from loredb_storage.ledger.replay import FIXED_IN_AN_EPISODE, Replay, Result
from loredb_storage.ledger.view import Version

REMEMBERED_TEXTS = 32
_WITHDRAWN = "its text was deleted or erased here"
_NO_ITEM = bytes(16)  # in place of the digest of an item that was imported elsewhere


class Mirror(Replay):
    """Stages one item by merging it into the memory that it became before, if there is one."""

    async def stage(self, pacer: Pacer) -> Result:
        """Stage the item. What refuses an item does so before it has a version."""
        known = self._or_synced(self._find_origin())
        if known is None or not known.digest:
            return await self._stage_unknown(known, pacer)
        latest = self._transaction.latest(known.memory_id)
        if latest is None or not latest.is_live(self._transaction.now):
            return await self._stage_after_removal(known, latest, pacer)
        if self._is_repeat(known, latest):
            return Result(outcome="unchanged", id=known.memory_id)
        if self._is_teammates(latest) and not self._item.mirror.is_common:
            if latest.content.data != self._contents[0].data:
                raise _in_the_way(latest, f"was imported by {latest.content.author}")
            return Result(outcome="unchanged", id=known.memory_id)
        if latest.content.pinned and self._comes_from_another_file(latest):
            raise _in_the_way(latest, "has this key, and is pinned")
        return await self._update(known, latest, self._baseline_of(known, latest), pacer)

    def _comes_from_another_file(self, latest: Version) -> bool:
        """Tell whether the item has only its key in common with a memory."""
        content = self._contents[0]
        if not content.key or content.data == latest.content.data:
            return False
        return imported_of(content).get("file") != imported_of(latest.content).get("file")

    def _find_origin(self) -> Origin | None:
        """Find the item under its present origin, or else under a former one."""
        present = self._visible_origin(self._item.origin)
        if present and present.digest:
            return present
        for name in self._item.mirror.former_origins:
            former = self._visible_origin(name)
            if former and former.digest and self._may_take_over(former):
                return former
        return present

    def _or_synced(self, known: Origin | None) -> Origin | None:
        """Go by what another server imported from the item, unless this one's own memory lives."""
        transaction = self._transaction
        content = self._contents[0]
        owner = self._caller.user if self._is_private else None
        memory_id = synced_imports.find(transaction, self._collection, content, owner)
        if not memory_id:
            return known
        synced = transaction.latest(memory_id)
        if known and known.digest:
            own = transaction.latest(known.memory_id)
            is_replaced = own and not own.is_live(transaction.now) and own.row.memory.archived
            if not (is_replaced and synced and synced.is_live(transaction.now)):
                return known
        baseline = b""
        if synced and imported_of(synced.content).get("text") == imported_of(content).get("text"):
            baseline = self._next_baseline(Baseline())  # whatever differs was changed by hand
        place = self._origins.place(self._item.origin, owner)
        return Origin(place, memory_id, _NO_ITEM, baseline=baseline)

    def _visible_origin(self, name: str) -> Origin | None:
        """Give the caller's own record of an origin, or else the team's."""
        own = self._origins.read(name, self._caller.user)
        shared = self._origins.read(name, None)
        if shared is None or (own and own.digest):
            return own
        version = self._transaction.latest(shared.memory_id)
        if version is None or not self._is_teammates(version):
            return shared
        if owner_of(version.content) is not None:
            return own
        if not self._is_private:
            return shared
        if version.is_live(self._transaction.now):
            author = version.content.author
            raise _in_the_way(version, f"is shared already, and only {author} can make it private")
        return own

    def _may_take_over(self, former: Origin) -> bool:
        version = self._transaction.latest(former.memory_id)
        return version is None or self._item.mirror.is_common or not self._is_teammates(version)

    def _is_teammates(self, version: Version) -> bool:
        # What was imported while tokens were off is nobody's.
        return version.content.author not in ("", self._caller.user)

    def _is_repeat(self, known: Origin, latest: Version) -> bool:
        places = (
            self._origins.place(self._item.origin, user) for user in (None, self._caller.user)
        )
        may_be_retired = '"retired"' in latest.content.metadata
        return known.digest == self._digest() and known.place in places and not may_be_retired

    async def _stage_unknown(self, promise: Origin | None, pacer: Pacer) -> Result:
        """Add the item, or give its text to the caller's own memory that has its key."""
        holder = self._holder(self._contents[0])
        if holder is None or not holder.is_live(self._transaction.now):
            return await self._add(promise, Baseline(), pacer)
        has_other_text = holder.content.data != self._contents[0].data
        if holder.content.pinned or self._is_teammates(holder):
            if not has_other_text:
                return Result(outcome="unchanged", id=holder.content.id)
            state = "pinned" if holder.content.pinned else f"{holder.content.author}'s"
            raise _in_the_way(holder, f"has this key, and is {state}")
        source = self._source_parts()
        replaced = {name: part for name, part in self._parts(holder).items() if name in source}
        baseline = Baseline(parts=merge.digests_of(replaced, self._digest_part))
        return await self._update(promise, holder, baseline, pacer)

    async def _stage_after_removal(
        self, known: Origin, deleted: Version | None, pacer: Pacer
    ) -> Result:
        """Add a text that is new. The texts of the removed memory never come back."""
        text = self._digest_part(self._contents[0].data)
        baseline = Baseline.FromString(known.baseline)
        if not baseline.texts:
            # Release 0.1.0 kept no baseline, and after an erasure any text could be the erased one.
            baseline.texts.append(self._digest_part(deleted.content.data) if deleted else text)
        withdrawn = [*baseline.withdrawn, *baseline.texts]
        if text not in withdrawn:
            return await self._add(known, Baseline(withdrawn=withdrawn[-REMEMBERED_TEXTS:]), pacer)
        self._keep_origin(replace(known, baseline=baseline.SerializeToString()))
        return Result(outcome="unchanged", id=known.memory_id)

    def _keep_origin(self, known: Origin) -> None:
        """Record a removed memory under the item's present origin, if it is not so already."""
        user = self._caller.user if self._is_private else None
        moved = replace(known, place=self._origins.place(self._item.origin, user))
        stored = self._origins.read(self._item.origin, user)
        if stored is None or (stored.place == known.place and stored != moved):
            self._origins.write(moved)
            self._transaction.state(self._collection)

    async def _add(self, known: Origin | None, baseline: Baseline, pacer: Pacer) -> Result:
        """Store the item as a new memory, under the id that was promised to it, if any."""
        content = self._contents[0]
        if self._has_erased_passage():
            return Result(outcome="kept", reason=_WITHDRAWN)
        self._check(content, None)
        self._former_holder = self._holder(content)
        promised_id = known.memory_id if known and not known.digest else 0
        latest = await self._apply_all(self._item.steps[:], None, promised_id, pacer)
        self._record(known, latest, self._digest(), self._next_baseline(baseline))
        return Result(outcome="added", id=latest.content.id)

    async def _update(
        self, known: Origin | None, before: Version, baseline: Baseline, pacer: Pacer
    ) -> Result:
        text = self._contents[0].data
        is_withdrawn = self._digest_part(text) in baseline.withdrawn
        if is_withdrawn or (text != before.content.data and self._has_erased_passage()):
            return Result(outcome="kept", id=before.content.id, reason=_WITHDRAWN)
        is_new_text = baseline.parts.get(self._digest_part(merge.TEXT)) != self._digest_part(text)
        latest = self._merge(before, baseline)
        for step in self._item.steps[1:]:
            if not self._was_ever_linked(latest, step.link.origin, step.link.kind):
                latest = self._delete_or_link(step, latest, is_new=False)
            await pacer.yield_if_due()
        self._record(known, latest, self._digest(), self._next_baseline(baseline))

        result = Result(
            outcome="unchanged" if latest is before else "changed", id=before.content.id
        )
        if is_new_text and latest.content.data != text:
            result.outcome = "kept"
            result.reason = "its text has been edited here"
            if latest.content.type == MEMORY_TYPE_EPISODIC:
                result.reason = "an episodic memory cannot be edited"
        return result

    def _merge(self, before: Version, baseline: Baseline) -> Version:
        """Store the merge of the memory and the item, if that differs from the memory."""
        stored = self._parts(before)
        here = merge.without_retirement(stored)
        parts = merge.merged(here, self._source_parts(), baseline.parts, self._digest_part)
        if here[merge.VISIBILITY] == VISIBILITY_PRIVATE:
            parts[merge.VISIBILITY] = VISIBILITY_PRIVATE
        if before.content.type == MEMORY_TYPE_EPISODIC:
            parts = {name: part for name, part in parts.items() if not _is_fixed(name)}
            parts |= {name: part for name, part in stored.items() if _is_fixed(name)}
        if parts == stored:
            return before
        content, vectors = merge.assembled(parts, before.content)
        if before.content.type == MEMORY_TYPE_EPISODIC:  # to the letter, as they are compared so
            content.metadata = before.content.metadata
            content.tags[:] = before.content.tags
        if len(content.metadata.encode()) > limits.MAX_METADATA_BYTES:
            raise refused(Code.PAYLOAD_TOO_LARGE, "metadata", "is too large with what is here")
        self._check(content, before)
        revision.drop_false_support(content, self._caller, [before])
        return revision.revise(self._transaction, before, content, vectors, self._caller.user)

    def _has_erased_passage(self) -> bool:
        return erased_passages.has_erased_passage(
            self._transaction,
            self._collection,
            self._contents[0],
            self._item.mirror.surroundings,
            self._caller.user,
        )

    def _was_ever_linked(self, source: Version, origin: str, kind: str) -> bool:
        target = self._known(origin, self._caller.user)
        if target is None:
            return False
        return self._transaction.last_change(source, target.memory_id, kind) is not None

    def _baseline_of(self, known: Origin, latest: Version) -> Baseline:
        """Give what the source last said.

        Release 0.1.0 did not record it. It is then taken to be the first version with the source's
        text, or if that text is new, the first version with the memory's.
        """
        if known.baseline:
            return Baseline.FromString(known.baseline)
        oldest_with: dict[str, Version] = {}
        texts = (self._contents[0].data, latest.content.data)
        for version in self._transaction.back_from(latest):
            if version.content.data in texts:
                oldest_with[version.content.data] = version
        imported = oldest_with.get(texts[0]) or oldest_with[texts[1]]
        return Baseline(parts=merge.digests_of(self._parts(imported), self._digest_part))

    def _next_baseline(self, baseline: Baseline) -> bytes:
        texts = dict.fromkeys([*baseline.texts, self._digest_part(self._contents[0].data)])
        return Baseline(
            parts=merge.digests_of(self._source_parts(), self._digest_part),
            texts=list(texts)[-REMEMBERED_TEXTS:],
            withdrawn=baseline.withdrawn,
        ).SerializeToString(deterministic=True)

    def _is_origin_private(self, latest: Version) -> bool:
        return owner_of(latest.content) is not None

    def _parts(self, version: Version) -> merge.Parts:
        return merge.parts_of(version.content, self._transaction.vectors(version))

    def _source_parts(self) -> merge.Parts:
        """Give the item's parts as they would be stored, with the defaults filled in."""
        given = self._contents[0]
        content = copy(given)
        stamp(content, self._caller.user, self._transaction.now)
        content.expires_at = given.expires_at or content.expires_at
        return merge.parts_of(content, b"".join(map(to_bytes, given.embeddings)))

    def _digest_part(self, value: object) -> int:
        encoded = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
        return int.from_bytes(blake2b(encoded, digest_size=8, key=self._transaction.salt).digest())


def _is_fixed(name: merge.Name) -> bool:
    return name[0] in FIXED_IN_AN_EPISODE


def _in_the_way(version: Version, state: str) -> LoreError:
    return LoreError(Code.CONFLICT, f"memory #{version.content.id} {state}")
