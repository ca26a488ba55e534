"""Finding agents, and what they declare."""

import ast
import dataclasses

import pytest

import fogwalk as fw
from fogwalk import learning
from fogwalk.learning import Agent, AgentParams, AgentSpec, find_agent, registry
from fogwalk.learning.registry import unpack_afresh
from tests.runs import SHOP, world_from

IMPORTS = "from fogwalk.learning import *\n"


def source(*classes):
    return IMPORTS + "".join(f"class {each}: pass\n" for each in classes)


def test_titles_and_families_are_not_inherited_and_their_names_stay_free():
    class MyTdAgent(find_agent("q-learning").cls):
        class Params(AgentParams):
            family: int = 3

        def title(self):
            return "not a heading"

    class Homework(Agent):
        title, family = "Exercise 6.9", "Week 3"

    class Rival(Agent):
        family = learning.Family.LEARNING

    agents = map(find_agent, [Homework, MyTdAgent, "random", Rival, "q-learning"])
    listed = [(k, [each.title for each in v]) for k, v in learning.by_family(agents).items()]
    assert listed == [
        ("Learning from experience", ["Q-learning", "Rival"]),
        ("Baselines", ["Random actions"]),
        ("Your own", ["My td agent"]),
        ("Week 3", ["Exercise 6.9"]),
    ]


def test_name_and_summary():
    class MyTDAgent2Go(Agent):
        """One
        line.

        More."""

    class Named(Agent):
        name = "mine"

    class Child(Named):
        pass

    specs = [find_agent(cls) for cls in (MyTDAgent2Go, Named, Child)]
    assert [spec.name for spec in specs] == ["my-td-agent2-go", "mine", "child"]
    assert [spec.summary for spec in specs] == ["One line.", "", ""]
    assert find_agent(specs[0]) is specs[0]
    assert not (specs[0].is_bundled or specs[0].is_stale())
    with pytest.raises(fw.FogwalkError, match="not in a file"):
        specs[0].bundle()


@pytest.mark.parametrize(
    ("parent", "members", "message"),
    [
        (object, {}, "needs a parent"),
        (AgentParams, {"__annotations__": {"rate": float}}, "'rate' no default"),
        (AgentParams, {"__annotations__": {"gamma": float}, "gamma": 1}, "has already"),
        (AgentParams, {"__annotations__": {"learn": float}, "learn": 1}, "has already"),
    ],
)
def test_wrong_parameters_are_refused(parent, members, message):
    with pytest.raises(fw.FogwalkError, match=f"^mine: .*{message}"):
        AgentSpec(type("Mine", (Agent,), {"Params": type("Params", (parent,), members)}))


def test_what_is_no_agent_is_refused():
    with pytest.raises(fw.FogwalkError, match="subclass"):
        find_agent(dict)
    with pytest.raises(fw.FogwalkError, match="Did you mean 'sarsa'"):
        find_agent("sarsah")


def test_parameters():
    spec = find_agent("q-learning")
    checked = spec.checked_params({"alpha": "0.25"})
    assert (checked["alpha"], checked["epsilon"]) == (0.25, 0.1)
    assert spec.own_params({"alpha": 1, "gone": 2}) == {"alpha": 1}
    assert spec.matters_only_at_start("initial") and not spec.matters_only_at_start("alpha")
    for params, message in [
        ({"alpah": 1}, "Did you mean 'alpha'"),
        ({"alpha": 2}, "alpha = 2"),
        ({"initial": float("nan")}, "finite"),
    ]:
        with pytest.raises(fw.FogwalkError, match=message):
            spec.checked_params(params)


def test_suggestions_use_as_much_of_the_world_as_they_can():
    shop, corridor = world_from(SHOP), world_from("S.G")
    assert learning.suggested_agent(corridor).name == "q-learning"
    assert learning.suggested_agent(shop).name == "symbol-importance"
    assert learning.suggested_agent(shop, transferring=True).name == "symbol-transfer"


def test_a_file_gives_its_most_derived_agent_or_the_one_named(write):
    path = write("a.py", source("Base(Agent)", "MyChild(Base)", "_Hidden(Agent)", "Helper"))
    found = [find_agent(f"{path}{pick}") for pick in ("", ":base", ":MyChild")]
    assert [spec.name for spec in found] == ["my-child", "base", "my-child"]
    assert (found[0].path, found[0].is_bundled) == (path, False)
    assert {"Helper", "Step", "Percept"} <= found[0].classes.keys()
    assert not {"Base", "Rng"} & found[0].classes.keys()
    for agent, message in [
        (f"{path}:bass", "Did you mean 'base'"),
        (write("two.py", source("A(Agent)", "B(Agent)")), "defines a, b. .*two.py:a$"),
        (write("none.py", IMPORTS), "defines no subclass"),
    ]:
        with pytest.raises(fw.FogwalkError, match=message):
            find_agent(agent)


def test_a_helper_modules_classes_may_be_saved(write):
    write("parts.py", "class Part: pass")
    path = write("a.py", "import parts\n" + source("Mine(Agent)"))
    assert "Part" in find_agent(path).classes


def test_a_parents_module_counts_too():
    class Mine(find_agent("symbol-planner").cls):
        pass

    assert "Experience" in find_agent(Mine).classes


def test_an_edit_is_noticed(write):
    old = find_agent(path := write("a.py", source("Old(Agent)")))
    bundle = old.bundle()
    assert find_agent(path) is old and not (old.is_stale() or bundle.is_stale())
    copy = find_agent(write("b.py", source("Old(Agent)")))
    assert (copy.source_digest, copy.bundle().digest) == (old.source_digest, bundle.digest)

    write("a.py", source("Renamed(Agent)"))
    new = find_agent(path)
    assert old.is_stale() and bundle.is_stale() and new.name == "renamed"
    assert new.source_digest != old.source_digest and new.bundle().digest != bundle.digest
    assert new.is_version_of(old) and copy.is_version_of(old) and not new.is_version_of(copy)
    assert not find_agent("onps").is_version_of(find_agent("lvps"))
    assert not AgentSpec(old.cls).is_version_of(AgentSpec(new.cls))


def test_a_bundle_opens_without_its_file_and_afresh_on_each_occasion(write):
    path = write("a.py", source("First(Agent)", "Mine(First)"))
    bundle, sarsa = find_agent(path).bundle(), find_agent("sarsa").bundle()
    assert dataclasses.replace(bundle, constants="other").digest != bundle.digest
    assert dataclasses.replace(sarsa, constants="other").digest == sarsa.digest
    path.unlink()
    unpack_afresh(f"{path} 1")
    mine, bundled = bundle.open(), sarsa.open()
    assert (mine.name, mine.is_bundled, bundled.is_bundled) == ("mine", False, True)
    unpack_afresh(f"{path} 1")
    assert bundle.open() is mine
    unpack_afresh(f"{path} 2")
    assert bundle.open() is not mine and sarsa.open() is bundled


def test_the_users_folder_is_listed_with_its_problems(home):
    folder = home / "agents"
    folder.mkdir()
    files = {"a": "Mine(Agent)", "b": "Mine(Agent)", "c": "Sarsa(Agent)", "d": "Broken(Nothing)"}
    for name, text in (files | {"e": "Last(Agent)"}).items():
        (folder / f"{name}.py").write_text(source(text))
    own = [spec.name for spec in learning.list_agents() if not spec.is_bundled]
    assert own == ["mine", "last"]
    assert find_agent("mine").path.name == "a.py" and find_agent("sarsa").is_bundled
    assert find_agent("last").name == "last" and learning.installed_agent("other") is None
    twice, taken, broken = learning.agent_problems()
    assert "b.py" in twice and "called 'sarsa'" in taken and "Nothing" in broken


def test_bundled_agents_have_no_set_displays_since_their_bytecode_is_pythons_own():
    for path in find_agent("random").path.parent.glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        assert not any(isinstance(node, ast.Set | ast.SetComp) for node in nodes), path


def test_finding_one_bundled_agent_loads_no_other(monkeypatch):
    monkeypatch.setattr(registry, "_bundled_loads", {})
    assert find_agent("dyna-q").name == "dyna-q"
    assert [path.name for path in registry._bundled_loads] == ["dyna_q.py"]
