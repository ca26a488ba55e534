"""The best bounds found so far for each model, kept on disk."""

import json
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fogwalk import paths
from fogwalk.analysis.solver.bounds import Bounds, Interval
from fogwalk.analysis.solver.notes import notes_on
from fogwalk.errors import FogwalkError
from fogwalk.files import replacing
from fogwalk.world import Model, World

_MOST_KEPT = 1000
_digests: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


class Record(NamedTuple):
    interval: Interval = Interval()
    seconds: float = 0.0  # of the longest search, like `work`
    work: int = 0
    rewards_tell: bool = False

    def merged(self, other: "Record") -> "Record":
        longest = (max(each) for each in zip(self[1:], other[1:], strict=True))
        return Record(self.interval.narrowed(other.interval), *longest)  # type: ignore[arg-type]


def kept_bounds(world: World, horizon: int | None = None) -> Bounds | None:
    """The tightest bounds that any search has kept for this model, without searching."""
    model = world.model
    record = _read(_path(model, model.discount, None))
    if horizon:
        # Work without the horizon does not count, since it cannot close the gap that the cut adds.
        cut = record.interval.cut(model.discount**horizon)
        record = Record(cut, rewards_tell=record.rewards_tell)
        record = record.merged(_read(_path(model, model.discount, horizon)))
    found = record.interval
    if not np.isfinite(found[:2]).all():
        return None
    notes = notes_on(world, found, model.discount, horizon, record.rewards_tell)
    return Bounds(found.lower, found.upper, record.seconds, record.work, horizon, notes)


def keep(model: Model, discount: float, horizon: int | None, record: Record) -> None:
    path = _path(model, discount, horizon)
    content = json.dumps(_read(path).merged(record))
    with suppress(OSError, FogwalkError):  # then the next search starts from nothing
        with replacing(path) as file:
            file.write(f"{_seal(path, content)}\n{content}".encode())
        by_age = sorted(path.parent.glob("*.bounds"), key=lambda each: each.stat().st_mtime)
        for stale in by_age[:-_MOST_KEPT]:
            stale.unlink()


def digest_of(model: Model) -> str:
    """Of all that the best return depends on, apart from the discount. Names do not count."""
    if model not in _digests:
        each, digest = model.outcomes, sha256(f"{model.states} {model.actions}".encode())
        outcomes = each.first, each.probability, each.next_state, each.reward, each.ends
        rows = each.sensor_row, model.start_sensor_row
        spread = () if each.reward_sd is None else (each.reward_sd,)  # it matters to the notes
        for array in (*outcomes, *spread, *rows, model.start, *vars(model.sensor).values()):
            digest.update(f"{array.dtype} {len(array)}".encode())
            digest.update(np.ascontiguousarray(array).data)
        _digests[model] = digest.hexdigest()
    return _digests[model]


@cache
def solver_digest() -> str:
    """What one version of the solver found, or compiled, another does not rely on."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def _path(model: Model, discount: float, horizon: int | None) -> Path:
    key = f"{solver_digest()} {digest_of(model)} {float(discount)!r} {horizon}"
    return paths.cache() / "bounds" / f"{sha256(key.encode()).hexdigest()[:32]}.bounds"


def _seal(path: Path, content: str) -> str:
    return sha256(f"{path.name} {content}".encode()).hexdigest()


def _read(path: Path) -> Record:
    with suppress(OSError, ValueError):
        seal, content = path.read_text("ascii").split("\n")
        if seal == _seal(path, content):
            interval, *rest = json.loads(content)
            return Record(Interval(*interval), *rest)
    return Record()
