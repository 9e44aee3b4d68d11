"""How much a namespace holds, and whether a write may add to it."""

from collections.abc import Iterator, Mapping

from loredb.model.access import SYSTEM_NAMESPACE, Caller, is_internal
from loredb.model.errors import Code, LoreError
from loredb.v1.stats_pb2 import NamespaceUsage
from loredb_storage.disk.format_pb2 import CollectionState
from loredb_storage.ledger.catalog import Catalog, Collection, Namespace
from loredb_storage.ledger.metrics import metrics
from loredb_storage.ledger.transaction import Transaction


def usage_of(
    namespace: Namespace, staged: Mapping[Collection, CollectionState] | None = None
) -> NamespaceUsage:
    """Add up a namespace's public collections, taking `staged` states over the stored ones."""
    states = {collection: collection.state for collection in namespace.collections.values()}
    for collection, state in (staged or {}).items():
        if collection.namespace is namespace:
            states[collection] = state
    counted = [state for state in states.values() if not is_internal(state.name)]
    return NamespaceUsage(
        namespace=namespace.name,
        records=sum(state.records for state in counted),
        bytes=sum(state.bytes for state in counted),
        history_bytes=sum(state.history_bytes for state in counted),
    )


def usage_of_all(catalog: Catalog) -> list[NamespaceUsage]:
    """List the usage of every namespace but the server's own, by name."""
    names = sorted(catalog.namespaces.keys() - {SYSTEM_NAMESPACE})
    return [usage_of(catalog.namespaces[name]) for name in names]


def check_quotas(transaction: Transaction, caller: Caller) -> None:
    """Refuse a write that grows a namespace past a cap. One that shrinks it always passes."""
    config = transaction.config
    for namespace, before, after in _capped_usage(transaction, caller):
        for unit, cap, old, new in (
            ("records", config.tenant_max_records, before.records, after.records),
            ("bytes", config.tenant_max_bytes, before.bytes, after.bytes),
        ):
            if cap and new > max(cap, old):
                metrics().refusals[unit].inc()
                raise LoreError(
                    Code.QUOTA_EXCEEDED,
                    f"namespace {namespace.name!r} would hold {new} {unit}, "
                    f"and --tenant-max-{unit} is {cap}: delete something first",
                )


def check_history_quota(transaction: Transaction, caller: Caller) -> None:
    """Refuse a write that takes more room while a namespace's history is over its allowance.

    History has as many bytes again as live memories have, so that deleting makes room for a time.
    """
    cap = transaction.config.tenant_max_bytes
    for namespace, before, after in _capped_usage(transaction, caller):
        grows = after.bytes + after.history_bytes > before.bytes + before.history_bytes
        if cap and grows and after.history_bytes > cap:
            metrics().refusals["bytes"].inc()
            raise LoreError(
                Code.QUOTA_EXCEEDED,
                f"namespace {namespace.name!r} would hold {after.history_bytes} bytes of earlier "
                f"versions and deleted memories, and --tenant-max-bytes is {cap}: erase "
                "something, or update with trim_history",
            )


def _capped_usage(
    transaction: Transaction, caller: Caller
) -> Iterator[tuple[Namespace, NamespaceUsage, NamespaceUsage]]:
    """Give each namespace that the write touches and quotas apply to, before and after it."""
    config = transaction.config
    has_caps = config.tenant_max_records or config.tenant_max_bytes
    if caller.system or not (caller.user and has_caps):
        return  # without tokens there are no tenants
    for namespace in {collection.namespace for collection in transaction.states}:
        if namespace.name or not caller.admin:
            yield namespace, usage_of(namespace), usage_of(namespace, transaction.states)


def indexes_full() -> LoreError:
    """Count a write that --max-index-bytes refuses, and make the error for it."""
    metrics().refusals["index"].inc()
    remedy = "raise it, or purge a namespace; a deleted memory's history is indexed too"
    return LoreError(Code.MEMORY_LIMIT, f"the indexes are at --max-index-bytes: {remedy}")
