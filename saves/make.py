"""Makes the example saves in this folder: python saves/make.py"""

from pathlib import Path

from fogwalk.engine import Run
from fogwalk.world import world_from_source
from fogwalk.world.stores import store_source

HERE = Path(__file__).parent


def main() -> None:
    relations = None
    for seed in range(101, 121):
        store = world_from_source(store_source(seed))
        survey = Run(store, "shopper", seed, {"survey": True}, transfer_from=relations)
        survey.advance(episodes=1)
        relations = survey.handover()
    survey.save(HERE / "twenty-stores.fogwalk", force=True)

    source = Run("store-a", "symbol-importance", seed=1)
    source.advance(episodes=2000)
    source.save(HERE / "store-a-learned.fogwalk", force=True)

    target = Run("store-b", "symbol-transfer", seed=2, transfer_from=source)
    target.until("bonus > 0.05")
    target.save(HERE / "store-b-first-big-bonus.fogwalk", force=True)

    office = Run("office", "onps", seed=1)
    office.advance(steps=500_000)
    office.save(HERE / "office-profit-sharing.fogwalk", force=True)

    aliased = Run("parr-russell", "sarsa", seed=1)
    aliased.advance(steps=100_000)
    aliased.until("greedy A changes")
    aliased.save(HERE / "sarsa-changes-its-mind.fogwalk", force=True)


if __name__ == "__main__":
    main()
