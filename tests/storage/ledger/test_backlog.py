"""Texts wait for a vector from whichever model is in use."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import SYSTEM


def test_another_model_starts_the_backlog_again(open_store):
    store = open_store()
    ids = store.insert({"data": "a"}, {"data": "b"}, {"data": "c"})
    store.write({"delete": {"id": ids.pop()}})

    def backlog(model):
        return store.call("stats", st.StorageStatsRequest(model=model)).embedding_backlog

    for model, width in (("first", 2), ("second", 3)):
        assert backlog(model) == 2
        assert not store.candidates(model=model, vector={"values": [1] * width}, limit=9).ids
        ask = st.ClaimTextsRequest(model=model, limit=9, max_chars=99)
        work = store.call("claim_texts", ask, SYSTEM)
        assert not store.call("claim_texts", ask, SYSTEM).HasField("claim")  # it is leased
        vectors = [b"\0\0\x80?" * width] * len(work.texts)
        for _ in range(2):
            done = st.PutVectorsRequest(claim=work.claim, dimensions=width, vectors=vectors)
            store.call("put_vectors", done, SYSTEM)
        assert backlog(model) == 0
        assert (
            list(store.candidates(model=model, vector={"values": [1] * width}, limit=9).ids) == ids
        )
        assert not store.candidates(vector={"values": [1] * 4}, limit=9).ids
