"""The lines above and below the list."""

from collections.abc import Sequence
from functools import lru_cache

from collab_tui.keys import Keymap
from collab_tui.model.text import one_line, truncate
from collab_tui.views.lines import Line, Span, fit, span, spread, width_of
from collab_tui.views.view import View

_NAME_WIDTH = 24


def strip(labels: Sequence[Line], chosen: int, width: int) -> Line:
    """As many labels as fit around the chosen one, and how many lie beyond each end."""
    sizes = list(map(width_of, labels))
    if sum(sizes) <= width:
        return [part for label in labels for part in label]
    first, last, room = chosen, chosen + 1, width - 8 - sizes[chosen]
    while True:
        before = first, last
        if last < len(labels) and sizes[last] <= room:
            room, last = room - sizes[last], last + 1
        if first > 0 and sizes[first - 1] <= room:
            room, first = room - sizes[first - 1], first - 1
        if (first, last) == before:
            break
    line = [span(f"‹{first} ", "muted", labels[first - 1][0].link)] if first else []
    line += fit([part for label in labels[first:last] for part in label], width - 8)
    return line + (
        [span(f" {len(labels) - last}›", "muted", labels[last][0].link)] if labels[last:] else []
    )


@lru_cache(maxsize=8)
def tab_bar(tabs: tuple[tuple[str, str, Span], ...], chosen: int, width: int) -> Line:
    """Each tab is its name, a remark and its badge."""
    labels = [_tab_label(*tab, n, n == chosen) for n, tab in enumerate(tabs)]
    return strip(labels, chosen, width)


@lru_cache(maxsize=256)
def _tab_label(name: str, remark: str, badge: Span, number: int, chosen: bool) -> Line:
    link = "go_to", number
    label = span(
        f" {number} {truncate(one_line(name), _NAME_WIDTH)}{remark} ",
        "chosen" if chosen else "plain",
        link,
    )
    return [label, span(f"{' ' * chosen}{badge.text}  " if badge.text else " ", badge.tone, link)]


def _view_label(view: View, key: str, text: str, chosen: bool) -> Line:
    link = "show", view
    tone = "chosen" if chosen else "bad" if view.kind == "problems" else "plain"
    return [span(f" {key}", "chosen" if chosen else "key", link), span(f" {text} ", tone, link)]


@lru_cache(maxsize=8)
def view_bar(
    views: tuple[tuple[View, str, int | None], ...],
    chosen: View | None,
    address: str,
    state: Span,
    width: int,
) -> Line:
    """Views with keys and counts. Short of room, the address goes first, then the counts."""
    right = [state, span(" ")]
    room = width - width_of(right) - 2
    for counts in (True, False):
        labels = []
        for view, key, count in views:
            whole = view.title + ("" if count is None else f" {count:,}")
            labels.append(
                _view_label(
                    view,
                    key,
                    whole if counts or view is chosen else view.title,
                    view is chosen,
                )
            )
        if sum(map(width_of, labels)) <= room:
            break
    at = next((n for n, (view, _, _) in enumerate(views) if view is chosen), 0)
    left = strip(labels, at, room) if labels else []
    place = span(f"{address} · " if address else "", "muted")
    return spread(left, [place, *right] if width_of([*left, place]) <= room else right, width)


@lru_cache(maxsize=8)
def hints(keymap: Keymap, offered: tuple[tuple[str, str], ...], width: int) -> Line:
    """Keys worth knowing here. The last two stay when there is no room for the rest."""
    labels = [
        [span(f" {keymap.label(action)}", "key", (action,)), span(f" {word} ", "muted", (action,))]
        for action, word in offered
        if keymap.label(action)
    ]
    while len(labels) > 2 and sum(map(width_of, labels)) > width:
        del labels[-3]
    return fit([part for label in labels for part in label], width)
