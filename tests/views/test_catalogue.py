"""Which views a workspace has."""

from types import SimpleNamespace

from collab_tui.model.records import Panel
from collab_tui.views.catalogue import CLAIMS, SHARED, views_of
from collab_tui.views.panels import footnotes


def test_a_panel_finds_its_view_though_the_title_is_translated(monkeypatch):
    panel = Panel(id="scripts", view="Claims", title="Scripts")
    report = SimpleNamespace(panels={panel.id: panel})
    for view in SHARED:
        monkeypatch.setattr(view, "records", lambda report: {})
    monkeypatch.setattr(CLAIMS, "title", "认领")
    assert views_of(report) == [CLAIMS]
    assert footnotes(report, CLAIMS) == [panel]
