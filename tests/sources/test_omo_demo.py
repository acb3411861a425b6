import time

from collab_tui.demo.holders import Holders
from collab_tui.demo.shop import Shop
from tests.support.driving import read


def test_the_demos_holders_are_alive_however_long_its_set_up_took(project):
    holders = Holders()
    try:
        Shop(project, holders, now=time.time() - 60)
        verdicts = [
            holder.judgement.verdict for holder in read(project).report.claims_shown.values()
        ]
    finally:
        holders.close()
    assert sorted(verdicts) == ["alive", "alive", "alive", "dead"]
