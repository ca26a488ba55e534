import pytest

import fogwalk as fw
from fogwalk.world import world_from_source
from tests.runs import SHOP, shop_run, world_from

EDITED = world_from(SHOP.replace("#.##.B.#", "#..#.B##"))


def trained(agent):
    run = shop_run(agent)
    run.advance(episodes=200)
    return run


def row(run, table, cell):
    return run.tables[table][run.world.model.observation_names.index(cell)].tolist()


@pytest.mark.parametrize(("agent", "table"), [("q-learning", "q"), ("onps", "preference")])
def test_tables_follow_cells_not_indices(agent, table):
    old = trained(agent)
    new = fw.Run(EDITED, agent, tables_from=old)
    assert new.steps == 0
    for cell in ("1,3", "4,3", "2,4"):
        assert row(new, table, cell) == row(old, table, cell) != [1] * 4
    assert row(new, table, "2,3") == [1] * 4  # newly floor


def test_importances_keep_their_scale_and_belong_to_their_goal():
    old = trained("symbol-importance")
    same = fw.Run(EDITED, "symbol-importance", tables_from=old)
    assert same.moment().learner.importances() == old.handover().importance
    fish = world_from_source(EDITED.source.model_copy(update={"goal": "fish"}))
    other = fw.Run(fish, "symbol-importance", tables_from=old)
    assert not other.tables["importance"].any()
    assert "learned for the goal 'meat'" in other.notices[0]


def test_transfer_is_by_symbol_name(tmp_path):
    source = trained("symbol-importance")
    source.save(tmp_path / "source.fogwalk")
    run = fw.Run("store-b", "symbol-transfer", transfer_from=tmp_path / "source.fogwalk")
    received = dict(zip(run.world.symbols.names, run.tables["importance"], strict=True))
    assert received["meat"] == source.handover().importance["meat"] > 0
    assert received["liquor"] == 0


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: fw.Run(EDITED, "sarsa", tables_from=trained("onps")), "those of onps"),
        (lambda: fw.Run("office", "onps", tables_from=trained("onps")), "with the actions up"),
        (lambda: shop_run("symbol-importance").handover(), "has not reached its goal"),
        (lambda: trained("sarsa").handover(), "Transfer from: shopper, symbol-importance"),
        (
            lambda: fw.Run(EDITED, "sarsa", transfer_from=trained("symbol-importance")),
            "no use for.*symbol-transfer",
        ),
        (
            lambda: fw.Run(
                fw.load_world("store-a", goal="fish"),
                "symbol-transfer",
                transfer_from=trained("symbol-importance"),
            ),
            "for the goal 'meat'.*is 'fish'",
        ),
    ],
)
def test_mismatches_are_explained(start, message):
    with pytest.raises(fw.FogwalkError, match=message):
        start()
