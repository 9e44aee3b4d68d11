"""`wiki`: the current facts and procedures as pages. It is made afresh for each caller."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from time import time_ns

from loredb.access import Caller, namespace_of
from loredb.interfaces import StorageService
from loredb.limits import MAX_TIME
from loredb.memories import owner_of, true_from
from loredb.tasks import Pacer
from loredb.v1 import storage_pb2 as st
from loredb.v1.curation_pb2 import WikiRequest, WikiResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_PROCEDURAL, MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.curation.kinds import is_prose, kind_of
from loredb_query.language.entities import entities_in

MAX_OF_TYPE, MAX_LINE_CHARS = 2500, 1000
MIN_PAGE, MAX_PAGES, IN_PROFILE = 2, 100, 6
GENERAL = "General"
SECTIONS = ("Decisions", "Conventions", "Gotchas", "Procedures")
_GOTCHA = re.compile(
    r"(?i)\b(?:gotcha|beware|careful|fails?|breaks?|flaky|leaks?|silently|workaround)\b"
)
_CONVENTION = re.compile(
    r"(?i)\b(?:always|never|must|should|prefers?|avoid|convention|don't|do not)\b"
)


async def wiki(storage: StorageService, request: WikiRequest, caller: Caller) -> WikiResponse:
    response, pacer, facts = WikiResponse(), Pacer(), list[Memory]()
    as_of = min(request.as_of, MAX_TIME) if request.HasField("as_of") else None
    now = time_ns() // 1_000_000 if as_of is None else as_of
    for kind in (MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL):
        scan = st.ScanRequest(
            namespace=namespace_of(request),
            filter=Filter(type=kind, valid_at=now, as_of=as_of),
            order=st.ScanRequest.ORDER_WEIGHTIEST,
            limit=MAX_OF_TYPE + 1,
        )
        locators = (await storage.scan(scan, caller)).locators
        page = await storage.read(
            st.ReadRequest(locators=locators[:MAX_OF_TYPE], as_of=as_of), caller
        )
        response.capped |= page.truncated or len(locators) > MAX_OF_TYPE
        facts += page.records
    owners = (None, caller.user) if request.include_private else (None,)
    facts = [
        f for f in facts if owner_of(f) in owners and len(f.data) <= MAX_LINE_CHARS and is_prose(f)
    ]
    facts.sort(key=lambda fact: (-true_from(fact), -fact.id))

    described = []
    for fact in facts:
        described.append((fact, _areas(fact), _section(fact)))
        await pacer.breathe()
    sizes = Counter(area for _, areas, _ in described for area in areas)
    large = {area for area, size in sizes.most_common(MAX_PAGES) if size >= MIN_PAGE}
    pages: dict[str, list[tuple[str, Memory]]] = defaultdict(list)
    for fact, areas, section in described:
        pages[next((area for area in areas if area in large), GENERAL)].append((section, fact))

    files = Counter(["readme"])  # the index's name
    for area, lines in sorted(pages.items(), key=lambda page: (-len(page[1]), page[0])):
        name = re.sub(r"\W+", "-", area.casefold()).strip("-")[:60] or "area"
        files[name] += 1
        shown = response.pages.add(
            area=area, file=f"{name}{f'.{files[name]}' * (files[name] > 1)}.md"
        )
        for title in SECTIONS:
            if records := [fact for section, fact in lines if section == title]:
                shown.sections.add(title=title, records=records)
        await pacer.breathe()
    response.profile = await profile_of(facts)
    return response


async def profile_of(facts: Sequence[Memory]) -> str:
    """What the facts name most, or nothing if they name nothing twice."""
    named, pacer = defaultdict[str, Counter[str]](Counter), Pacer()
    for fact in facts:
        for name, kind in entities_in(fact.data).items():
            named[kind][name] += 1
        await pacer.breathe()
    parts = []
    for kind in ("service", "tool", "file"):
        if names := [name for name, count in named[kind].most_common(IN_PROFILE) if count > 1]:
            parts.append(f"{kind.title()}s most mentioned: {', '.join(names)}.")
    return " ".join(parts)


def _areas(fact: Memory) -> list[str]:
    """Where it could go, the likeliest first."""
    entities = entities_in(fact.data)
    paths = [name for name in (*fact.tags, *entities) if "/" in name]
    areas = [fact.source.removesuffix(".md")] * fact.source.endswith(".md")
    areas += [tag for tag in fact.tags if "/" not in tag]
    areas += [name for name, kind in entities.items() if kind == "service"]
    areas += ["/".join(path.split("/")[:-1][:2]) for path in paths]
    return list(dict.fromkeys(filter(None, [*areas, *entities])))


def _section(fact: Memory) -> str:
    kind = kind_of(fact)
    if fact.type == MEMORY_TYPE_PROCEDURAL:
        return "Procedures"
    if kind in ("gotcha", "fix") or (kind != "decision" and _GOTCHA.search(fact.data)):
        return "Gotchas"
    return "Conventions" if kind == "preference" or _CONVENTION.search(fact.data) else "Decisions"
