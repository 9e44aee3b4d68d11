"""Dividing notes among the wiki's areas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from loredb_query.language.topics import area_key
from loredb_query.wiki.cards import Card

GENERAL = "General"
MAX_PAGES = 100  # of each of the two sorts
MIN_AREA_NOTES = 2
MIN_TERM_NOTES = 3
MAX_TERM_SHARE = 0.5  # a word that more of the notes have is what the whole project is about


def by_area(cards: Sequence[Card]) -> dict[str, list[Card]]:
    """Give the notes of each page, the largest first.

    Where a shared note goes depends on shared notes alone, so the team has one set of pages.
    """
    pages = _divided([card for card in cards if card.is_shared])
    names = {area_key(name): name for name in pages}
    private = [card for card in cards if not card.is_shared]
    elsewhere = []
    for card in private:
        keys = map(area_key, card.topic.areas or card.topic.terms)
        if name := next(filter(None, map(names.get, keys)), None):
            pages[name].append(card)
        else:
            elsewhere.append(card)
    for name, own in _divided(elsewhere).items():
        pages.setdefault(names.get(area_key(name), name), []).extend(own)
    return dict(sorted(pages.items(), key=lambda page: (-len(page[1]), page[0])))


def _divided(cards: Sequence[Card]) -> dict[str, list[Card]]:
    """Put each note into the likeliest of its areas that is large enough, or else under a term."""
    spellings = Counter(name for card in cards for name in (*card.topic.areas, *card.topic.terms))
    keys = {name: area_key(name) for name in spellings}
    areas = {card.id: [keys[name] for name in card.topic.areas] for card in cards}
    large = _large(areas.values(), MIN_AREA_NOTES)
    chosen = _first_among(areas, large)

    terms = {
        card.id: [keys[name] for name in card.topic.terms]
        for card in cards
        if card.id not in chosen
    }
    telling = _large(terms.values(), MIN_TERM_NOTES, MAX_TERM_SHARE * len(cards)) | large
    # Many notes have a term without its being their first, so those that few choose are dropped.
    favourites = ([term] for term in _first_among(terms, telling).values())
    chosen |= _first_among(terms, _large(favourites, MIN_TERM_NOTES) | large)

    commonest_last = sorted(spellings, key=lambda name: (spellings[name], name))
    names = {keys[name]: name for name in commonest_last}
    names[area_key(GENERAL)] = GENERAL
    pages = defaultdict(list)
    for card in cards:
        pages[names[chosen[card.id]] if card.id in chosen else GENERAL].append(card)
    return dict(pages)


def _large(lists: Iterable[list[str]], least: int, most: float = float("inf")) -> set[str]:
    """Give the commonest of the keys that are in a fitting number of the lists."""
    sizes = Counter(key for each in lists for key in set(each))
    fitting = [key for key, size in sizes.items() if least <= size <= most]
    return set(sorted(fitting, key=lambda key: (-sizes[key], key))[:MAX_PAGES])


def _first_among(lists: dict[int, list[str]], allowed: set[str]) -> dict[int, str]:
    """Give, for each note's list that has any of the allowed keys, the first of them."""
    firsts = {note: next(filter(allowed.__contains__, keys), None) for note, keys in lists.items()}
    return {note: key for note, key in firsts.items() if key is not None}
