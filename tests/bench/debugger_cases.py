"""The figures across seeds that docs/investigations.md quotes."""

import dataclasses

import numpy as np

import fogwalk as fw

NEAR = 4  # cells from a fish shelf, as the crow flies


def changes_of_mind(seed):
    """How often Sarsa's best action at A changes in steps 50,000 to 100,000; its last values."""
    run, count = fw.Run("parr-russell", "sarsa", seed=seed), 0
    run.advance(steps=50_000)
    while run.until("greedy A changes", limit=100_000 - run.steps):
        count += 1
    return count, run.tables["q"][run.world.model.observation_names.index("A")]


def steps_near_fish(world, handover, seed):
    """Steps near the fish counter in the first 50 episodes, and all steps in 2,000."""
    grid = world.grid
    shelves = np.argwhere(grid.symbol_at == grid.symbol_names.index("fish"))
    cells = np.column_stack(np.divmod(grid.state_cell, grid.width))
    is_near = np.linalg.norm(cells[:, None] - shelves, axis=2).min(axis=1) <= NEAR
    run = fw.Run(world, "symbol-transfer", seed=seed, transfer_from=handover)
    run.advance(episodes=50)
    near = run.moment().visits[is_near].sum()
    run.advance(episodes=1950)
    return near, run.steps


def main():
    counts, values = zip(*map(changes_of_mind, range(20)), strict=True)
    print(f"Sarsa, 20 seeds: {min(counts)} to {max(counts)} changes, median {np.median(counts)}")
    print("  mean values at A:", np.mean(values, axis=0).round(2))

    source = fw.Run("store-a", "symbol-importance", seed=1)
    source.advance(episodes=2000)
    learned, world = source.handover(), fw.load_world("store-b")
    for fish in learned.importance["fish"], 0.0:
        handover = dataclasses.replace(learned, importance={**learned.importance, "fish": fish})
        results = np.array([steps_near_fish(world, handover, seed) for seed in range(400)])
        means, errors = results.mean(axis=0), results.std(axis=0, ddof=1) / 20
        print(
            f"fish worth {fish:.3f}, 400 seeds: {means[0]:,.0f} ± {errors[0]:.0f} steps near it, "
            f"{means[1]:,.0f} ± {errors[1]:.0f} in all"
        )


if __name__ == "__main__":
    main()
