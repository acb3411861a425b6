"""How a message template becomes text. Every message with a placeholder passes through here."""

from collections.abc import Iterable, Sequence


def phrase(template: str, /, **facts: object) -> str:
    """The template with its named placeholders filled in."""
    return template.format_map(facts)


def plural_phrase(singular: str, plural: str, count: int, /, **facts: object) -> str:
    """The template that suits `count`, filled in. Both may use `{count}`."""
    return phrase(singular if count == 1 else plural, count=count, **facts)


def source_phrase(template: str, /, **facts: str) -> str:
    """A source's own words, with the given placeholders filled in.

    The words may come from a snapshot, so any other braces in them are left as they are.
    """
    for name, value in facts.items():
        template = template.replace(f"{{{name}}}", value)
    return template


def clauses(parts: Iterable[str]) -> str:
    """The clauses that are not empty, as one list."""
    return ", ".join(filter(None, parts))


def join_limited(names: Sequence[str], limit: int = 4) -> str:
    """The first `limit` names and a count of the rest, such as `a, b and 7 more`."""
    shown = ", ".join(names[:limit])
    if len(names) <= limit:
        return shown
    return phrase("{names} and {count:,} more", names=shown, count=len(names) - limit)
