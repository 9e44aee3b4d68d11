"""The bounds on every input and answer. docs/api.md lists them for users."""

KIB = 1 << 10
MIB = 1 << 20
DAY_MS = 86_400_000

# The sizes of requests and replies.
DEFAULT_MAX_PAYLOAD_BYTES = MIB
# A full batch with one vector a record has to fit in a request.
PAYLOADS_PER_REQUEST = 32
MAX_JSON_CONTAINERS = 1_100_000  # more than one memory's text could hold
MAX_JSON_VALUES = 5_000_000
MAX_REPLY_BYTES = 32 * MIB
GRPC_REPLY_BYTES = 4 * MIB  # the most that a gRPC client takes by default
GRPC_PAGE_BYTES = 2 * MIB  # of records, which leaves room for what a reply adds to each
MAX_PAGE_EDGES = 20_000  # in one page of a history, as each version lists all of its edges
MAX_WRITE_GROWTH_BYTES = 32 * MIB  # what a write may store or return, beyond its own size

# What is stored.
MAX_BATCH = 1000
MAX_TAGS = 32
MAX_TAG_BYTES = 64
MAX_VECTORS = 64
MAX_NAME_BYTES = 128  # namespaces, collections, users
MAX_SESSION_BYTES = 256
MAX_KEY_BYTES = KIB
MAX_SOURCE_BYTES = KIB
MAX_IDEMPOTENCY_KEY_BYTES = 256
MAX_METADATA_BYTES = 64 * KIB
MAX_METADATA_DEPTH = 32
MAX_METADATA_CONDITIONS = 16
MAX_QUERY_BYTES = 64 * KIB
# The last millisecond of the year 9999, and the first of the year 1.
MAX_TIME = 253_402_300_799_999
MIN_TIME = -62_135_596_800_000

# Searching and recall.
MAX_TOP_K = 1000
MAX_OFFSET = 100_000
MAX_NAMESPACES = 32
MAX_EXCLUDED = 1000
MAX_BUDGET_TOKENS = 1_000_000
DEFAULT_DEADLINE_MS = 2000
MAX_DEADLINE_MS = 60_000

# Waiting for changes.
MAX_WAIT_MS = 30_000
MAX_COPIED_VECTORS = 128  # memories in one CopyVectors
MAX_WATCHERS = 2000  # of one tenant, on one gateway

# Superseding, importing, capture and distilling.
MAX_SUPERSEDED = 32
MAX_STEPS = 10_000  # of one imported item
MAX_FORMER_ORIGINS = 8
MAX_CITED = 64  # the files that one request names
MAX_TURNS = 200
MAX_TURN_BYTES = 64 * KIB
MAX_INJECTIONS = 100  # that are recorded of one session
MAX_INJECTED = 100  # memories, in one of those
# The sessions that are distilled unasked: those idle for this long, and no older than that.
DISTIL_IDLE_MS = 30 * 60_000
DISTIL_MAX_AGE_MS = 7 * DAY_MS

# Sync between servers.
SYNC_PROTOCOL = 1
UID_BYTES = 16
MAX_SYNC_WRITERS = 256  # the servers that a text's clock lists
MAX_SYNC_PARTS = 32_768  # more than one memory's metadata could have
MAX_SYNC_SKIPPED = 32  # collections

# A namespace's vocabulary.
MAX_VOCABULARY = 1000  # entries
MAX_LEARNED_VOCABULARY = 500  # of those, so that people always have room
MAX_SYNONYMS = 8  # of one term
MAX_PHRASE_CHARS = 64

# The graph.
MAX_EDGES = 4096
MAX_KIND_BYTES = 64
MAX_KINDS = 16
MAX_DEPTH = 64
MAX_TRAVERSED = 8192

# Tokens.
MAX_GRANTS = 256
MAX_SECRET_BYTES = 512
