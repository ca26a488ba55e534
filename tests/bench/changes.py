"""How long a live edit of a store takes, from its text to the next step: CPU seconds."""

from time import process_time

import fogwalk as fw
from fogwalk.world import world_from_source

EDITS = {
    "a new wall": ("#..........................................#", "#....#........."),
    "a wall removed": ("#.........#...#", "#.............#"),
    "a new shelf": ("#..........................................#", "#....F........."),
}

if __name__ == "__main__":
    store = fw.load_world("store-a")
    for agent in ("q-learning", "sarsa", "recurrent", "shopper"):
        for name, (old, new) in EDITS.items():
            text = store.source.text.replace(old, new + old[len(new) :], 1)
            run = fw.Run(store, agent)
            run.advance(steps=20_000)
            began = process_time()
            run.change_world(world_from_source(store.source.model_copy(update={"text": text})))
            run.advance(steps=1)
            print(f"{agent:12}{name:16}{process_time() - began:.3f} s", *run.notices)
