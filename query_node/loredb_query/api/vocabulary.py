"""A project's vocabulary. Even an admin's has no private entries but their own."""

from loredb.internal.storage_pb2 import Mutation, WriteRequest
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import Code, invalid, refused
from loredb.model.vocabulary import SET_KEY_PREFIX, is_learned
from loredb.v1 import vocabulary_pb2 as api
from loredb.v1.memory_pb2 import DeleteRequest
from loredb.v1.record_pb2 import VISIBILITY_SHARED
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.language.phrases import fault_of, folded
from loredb_query.language.words import on_one_line
from loredb_query.records import vocabulary
from loredb_query.records.reader import Reader


class VocabularyRpcs(RpcGroup):
    """The RPCs that list, set and remove entries. Storage applies them to searches by itself."""

    async def vocabulary_list(
        self, request: api.VocabularyListRequest, caller: Caller
    ) -> api.VocabularyListResponse:
        entries = await vocabulary.current_entries(self._own_reader(request.namespace, caller))
        taken = vocabulary.set_by_people(entries)
        in_force = [
            entry
            for entry in entries
            if not is_learned(entry) or taken.isdisjoint(vocabulary.folded_phrases(entry))
        ]
        in_force.sort(key=vocabulary.term_of)
        return api.VocabularyListResponse(entries=map(vocabulary.described, in_force))

    async def vocabulary_set(
        self, request: api.VocabularySetRequest, caller: Caller
    ) -> api.VocabularySetResponse:
        reader = self._own_reader(request.namespace, caller)
        validation.check_visibility("visibility", request.visibility)
        phrases = _checked_phrases(request)
        key = SET_KEY_PREFIX + folded(phrases[0])
        visibility = request.visibility or VISIBILITY_SHARED
        entries = await vocabulary.current_entries(reader)
        is_new = not any(each.key == key and each.visibility == visibility for each in entries)
        if is_new and len(entries) >= limits.MAX_VOCABULARY:
            rule = f"the vocabulary is full, at {limits.MAX_VOCABULARY:,} entries: remove one"
            raise refused(Code.QUOTA_EXCEEDED, "term", rule)
        entry = vocabulary.new_entry(request.namespace, key, phrases, visibility)
        written = await self._write_one(Mutation(insert=entry), caller)
        return api.VocabularySetResponse(entry=vocabulary.described(written.records[0]))

    async def vocabulary_remove(
        self, request: api.VocabularyRemoveRequest, caller: Caller
    ) -> api.VocabularyRemoveResponse:
        reader = self._own_reader(request.namespace, caller)
        validation.require_text("term", request.term)
        validation.check_size("term", request.term, limits.MAX_KEY_BYTES)
        term = folded(request.term)
        entries = await vocabulary.current_entries(reader)
        removed = [entry for entry in entries if vocabulary.term_of(entry) == term]
        if not removed:
            raise refused(Code.NOT_FOUND, "term", "is not in this vocabulary")
        deletions = [
            Mutation(delete=DeleteRequest(namespace=request.namespace, id=entry.id))
            for entry in removed
        ]
        await self.storage.write(WriteRequest(mutations=deletions), caller)
        return api.VocabularyRemoveResponse(entries=map(vocabulary.described, removed))

    def _own_reader(self, namespace: str, caller: Caller) -> Reader:
        validation.check_namespace(namespace, caller)
        return Reader(self.storage, namespace, caller.as_a_person())


def _checked_phrases(request: api.VocabularySetRequest) -> list[str]:
    """Give a request's term and then its synonyms, each once."""
    validation.require_text("term", request.term)
    validation.check_count("synonyms", request.synonyms, limits.MAX_SYNONYMS)
    phrases: dict[str, str] = {}
    for field, texts in (("term", [request.term]), ("synonyms", request.synonyms)):
        for text in texts:
            validation.check_size(field, text, limits.MAX_KEY_BYTES)
            phrase = on_one_line(text)
            if fault := fault_of(phrase):
                raise invalid(field, f"{phrase[: limits.MAX_PHRASE_CHARS]!r} {fault}")
            phrases.setdefault(folded(phrase), phrase)
    if len(phrases) == 1:
        raise invalid("synonyms", "needs a phrase other than the term")
    return list(phrases.values())
