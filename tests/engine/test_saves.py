import csv
import io
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import fogwalk as fw
from fogwalk import paths
from fogwalk.engine.export import export_tables
from fogwalk.engine.replay import replayer
from fogwalk.engine.saves import archive
from fogwalk.learning.starter import starter_agent
from tests.runs import BUNDLED, EDITED_SHOPS, SHOP, shop_run, world_from

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def saved(tmp_path):
    run = shop_run("sarsa")
    run.advance(steps=777)
    run.steer("left")
    run.set_params(alpha=0.2)
    run.save(tmp_path / "run.fogwalk")
    return tmp_path / "run.fogwalk"


def resealed(path, change):
    """The save with its members changed, and a checksum to match."""
    members = archive.read_members(path)
    del members["checksum.txt"]
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    members["manifest.json"] = json.dumps(manifest).encode()
    archive.write_members(file := io.BytesIO(), members.items())
    return file.getvalue()


@pytest.mark.parametrize("agent", BUNDLED)
def test_resuming_equals_never_stopping(agent):
    dice = random.Random(agent)
    whole, resumed = shop_run(agent), shop_run(agent)
    for _ in range(5):
        steps, action, back = dice.randrange(3000), dice.randrange(4), dice.randrange(40)
        edited = dice.choice([None, *EDITED_SHOPS])
        for run in (whole, resumed):
            run.advance(steps=steps)
            if edited:
                run.change_world(world_from(edited))
            run.advance(steps=steps % 50)
            run.steer(action)
            run.seek(max(run.steps - back, 0))
        resumed = fw.Run.from_bytes(resumed.to_bytes())
        assert (resumed.digest(), resumed.furthest) == (whole.digest(), whole.furthest)
    for step in (whole.steps + 5000, 17):
        whole.seek(step)
        resumed.seek(step)
        assert resumed.digest() == whole.digest()
        np.testing.assert_array_equal(resumed.moment().curve.step, whole.moment().curve.step)
    assert resumed.notices == []


def test_loading_takes_no_steps_and_the_first_rewind_reports_progress(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(replayer.Simulator, "take_steps", None)
        run = fw.Run.load(saved)
    assert (run.steps, run.params["alpha"], run.needs_replay) == (778, 0.2, True)
    run.seek(5, progress=lambda step: True)  # cancelled
    assert run.steps == 778
    steps_told = []
    run.seek(5, steps_told.append)
    assert max(steps_told) == 778
    assert (run.steps, run.needs_replay) == (5, False)


def test_a_replay_that_goes_elsewhere_keeps_the_tables(saved):
    run = fw.Run.from_bytes(
        resealed(saved, lambda m, _: m["first"]["numbers"].update({"agent.alpha": 0.9}))
    )
    digest, curve = run.digest(), run.curve
    with pytest.raises(fw.FogwalkError, match="History starts at step 778"):
        run.seek(0)
    assert (run.digest(), run.earliest, run.explain()) == (digest, 778, None)
    assert "tables are whole" in run.notices[0]
    np.testing.assert_array_equal(run.curve.step, curve.step)
    run.advance(steps=100)
    run = fw.Run.from_bytes(run.to_bytes())
    run.seek(778)
    assert run.digest() == digest


def test_a_users_agent_is_asked_for_and_never_run_from_the_save(write, saved, tmp_path):
    agent = write("mine.py", starter_agent("mine"))
    data = fw.Run(world_from(SHOP), agent).to_bytes()
    with pytest.raises(fw.FogwalkError, match=r"needs the agent 'mine' \(from mine.py\).*--agent"):
        fw.Run.from_bytes(data)
    assert fw.Run.from_bytes(data, agent).agent.name == "mine"
    paths.user("agents").mkdir()
    agent.rename(paths.user("agents") / "mine.py")
    assert fw.Run.from_bytes(data).notices == []

    trap = write("trap.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    names = {"name": str(trap), "file_name": str(trap)}
    with pytest.raises(fw.FogwalkError, match="not installed"):
        fw.Run.from_bytes(resealed(saved, lambda manifest, _: manifest["agent"].update(names)))
    assert not (tmp_path / "ran").exists()


def test_random_damage_gives_the_same_run_or_a_message(saved):
    data, dice, digest, refused = (
        saved.read_bytes(),
        random.Random(0),
        fw.Run.load(saved).digest(),
        0,
    )
    for _ in range(300):
        damaged, at = bytearray(data), dice.randrange(len(data))
        damaged[at : dice.choice([at + 1, at + 9, len(data)])] = dice.randbytes(dice.choice([0, 1]))
        try:
            assert fw.Run.from_bytes(bytes(damaged)).digest() == digest
        except fw.FogwalkError:
            refused += 1
    assert refused > 250


def test_a_resealed_manifest_gives_a_working_run_or_a_message(saved):
    dice, refused = random.Random(1), 0

    def spoil(node, _=None):
        key = dice.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and dice.random() < 0.9:
            spoil(node[key])
        else:
            node[key] = dice.choice([-1, 0, 99, 2**40, 2**70, 0.5, "x", None, [], {}])

    for _ in range(250):
        try:
            run = fw.Run.from_bytes(resealed(saved, spoil))
            run.advance(steps=50)
            assert run.moment().recent
        except fw.FogwalkError:
            refused += 1
    assert refused > 100


def test_refusals_name_their_cause(saved, tmp_path, monkeypatch):
    def pickled(_, members):
        np.save(buffer := io.BytesIO(), np.array([{}], object), allow_pickle=True)
        members["curve.npy"] = buffer.getvalue()

    for data, message in (
        (resealed(saved, lambda manifest, _: manifest.update(format=99)), "Upgrade Fogwalk"),
        (resealed(saved, pickled), "not those of a save"),
        (saved.read_bytes()[:-30], "cut short"),
    ):
        with pytest.raises(fw.FogwalkError, match=message):
            fw.Run.from_bytes(data)
    with pytest.raises(fw.FogwalkError, match="No such file"):
        fw.Run.load(tmp_path / "absent.fogwalk")
    with zipfile.ZipFile(saved, "a") as added:
        added.writestr("attachments/extra", "x")
    with pytest.raises(fw.FogwalkError, match="altered"):
        fw.Run.load(saved)
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(fw.FogwalkError, match="more than"):
        fw.Run.load(saved)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file size limit")
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "disk full"])
def test_a_writer_stopped_part_way_leaves_the_earlier_file(saved, killed):
    earlier = saved.read_bytes()
    script = f"""
import resource, signal, sys, fogwalk
run = fogwalk.Run("store-a", "q-learning")
run.to_bytes()
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
try:
    run.save({str(saved)!r})
except fogwalk.FogwalkError as error:
    sys.exit(str(error))
"""
    writer = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert writer.returncode < 0 if killed else writer.stderr.startswith("Cannot write")
    assert saved.read_bytes() == earlier
    assert killed or list(saved.parent.iterdir()) == [saved]


def test_the_frozen_files_of_format_1_still_open():
    run = fw.Run.load(FIXTURES / "format-1.fogwalk")
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    assert [run.steps, run.episodes, run.goals, len(run.interventions)] == expected["counts"]
    for name, table in run.tables.items():
        np.testing.assert_array_equal(table, expected["tables"][name])
    assert run.world.source.text == fw.load_world(FIXTURES / "format-1.toml").source.text
    trail = run.moment().last(run.moment().episode_steps)  # stored as places in the world's model
    assert [move.state for move in trail[1:]] == [move.next_state for move in trail[:-1]] != []
    run.advance(episodes=100)
    assert (run.notices, len(run.curve)) == ([], expected["counts"][1] + 100)


@pytest.mark.parametrize(
    "path", sorted(paths.bundled("saves").glob("*.fogwalk")), ids=lambda p: p.stem
)
def test_the_examples_open_and_rewind(path):
    run = fw.Run.load(path)
    assert run.explain().step == run.steps > 0


def test_exports_are_labelled_and_names_stay_text(tmp_path):
    run = fw.Run(world_from(SHOP.replace("fish", "=魚(A1)")), "symbol-importance")
    run.advance(episodes=30)
    for name, part in (("t.csv", "tables"), ("c.csv", "curve"), ("all.npz", "tables")):
        export_tables(run, tmp_path / name, part)

    def rows(name):
        return list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))

    values = {
        (r["observation"], r["action"], r["symbol"]): float(r["value"]) for r in rows("t.csv")
    }
    start = run.world.model.observation_names.index("1,4")
    assert values["(1,4)", "up", ""] == run.tables["q"][start, 0]
    assert ("", "", "'=魚(A1)") in values
    assert sum(float(row["steps"]) for row in rows("c.csv")) == run.steps
    with np.load(tmp_path / "all.npz", allow_pickle=False) as arrays:
        np.testing.assert_array_equal(arrays["table_q"], run.tables["q"])
        assert arrays["labels_observation"][start] == "1,4"


def test_what_the_window_attached_survives_more_training(tmp_path):
    shop_run("random").save(path := tmp_path / "run.fogwalk", {"beside": b"another run"})
    fw.Run.load(path).save(path)
    assert fw.Run.load(path).attachments == {"beside": b"another run"}


def test_a_refused_save_keeps_the_file_and_the_run(tmp_path, home):
    first, second = (fw.Run("cliff", "random", seed) for seed in (1, 2))
    first.save(path := tmp_path / "run.fogwalk")
    with pytest.raises(fw.FogwalkError, match="its seed"):
        second.save(path, rescue=False)
    assert not list(home.iterdir())
    with pytest.raises(fw.FogwalkError) as refusal:
        second.save(path)
    assert str(spare := home / "saves" / "run.fogwalk") in str(refusal.value)
    assert [fw.Run.load(each).seed for each in (path, spare)] == [1, 2]
    second.save(path, force=True)
    assert fw.Run.load(path).seed == 2


def test_only_the_newest_copies_of_replaced_saves_are_kept(tmp_path, home, monkeypatch):
    monkeypatch.setattr("fogwalk.engine.saves.destination.COPIES_KEPT", 1)
    for steps in (30, 20, 10):
        run = fw.Run("cliff", "random")
        run.advance(steps=steps)
        run.save(tmp_path / "run.fogwalk")
    (copy,) = (home / "saves" / "replaced").iterdir()
    assert fw.Run.load(copy).steps == 20
    assert str(copy) in run.notices[0]
