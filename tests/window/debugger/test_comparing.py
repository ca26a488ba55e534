"""Following a value back through time, and comparing two runs."""

import fogwalk as fw
from fogwalk.window.debugger.condition_form import KINDS

TALL = (1280, 1000)


def compare(window, *runs):
    window.session.replace(lambda _: runs)
    window.wait_for(lambda: len(window.session.views) == 2 and not window.session.has_jobs)


def last_change(run, index, before):
    values = [run.seek(step) or run.tables["q"][index] for step in range(before)]
    return max(step for step in range(1, before) if values[step] != values[step - 1])


def test_a_value_leads_to_the_step_that_wrote_it_and_back(open_app):
    window = open_app("grid-4x3", steps=300, size=TALL)
    twin, steps = fw.Run("grid-4x3", "q-learning"), [300]
    for symbol in ("max Q(S′, ·)", "Q(S, A)"):
        window.wait_for(lambda: window.shows(f"Step {steps[-1]}"))
        story = window.session.explanation
        assert window.shows("step size") and window.shows(symbol)
        term = next(term for term in story.equations[0].terms if term.symbol == symbol)
        window.click(f"Value of {story.read_from[term]}")
        steps.append(last_change(twin, term.entry[1:], steps[-1]))
        assert window.moment.steps == steps[-1]
        assert window.moment.table("q")[term.entry[1:]] == term.value
    window.wait_for(lambda: window.shows("This step changed"))
    window.click(f"Back to step {steps[1]}")
    assert window.moment.steps == steps[1]
    window.press("alt+left")
    assert window.moment.steps == 300 and "Back to step 300" not in window.items


def test_a_planners_value_leads_back_through_its_own_backups_to_the_reward(open_app, write):
    # The larger reward on the right makes the largest change of every sweep.
    text = "discount = 0.5\nmap = 'G...S#....R'\n[legend]\nR = { reward = 64, ends = true }"
    window = open_app(write("two.toml", text), "value-iteration", steps=3, size=TALL)
    window.app.watch.debugger._jumps.to_writer("v(2,0)")
    window.wait_for(lambda: window.shows("This step changed v(2,0) from 0 to 0.5"))
    assert window.session.explanation.rule[0].startswith("V(8,0)")
    window.click("Value of v(1,0)")
    assert window.moment.steps == 1
    story = window.ask(lambda run: run.explain(entry="v(1,0)"))
    assert story.rule[0] == "V(1,0) = max (0, 0, 0, 1) = 1"


def test_the_form_joins_conditions(open_app):
    window = open_app("grid-4x3", size=TALL)
    window.click("Breaks")
    window.choose("Kind", KINDS["explored"])
    window.click("And also…")
    window.choose("Kind", KINDS["action"])
    window.choose("Action", "down")
    window.click("Add breakpoint")
    assert window.app.watch.debugger.breakpoints.armed == ("explored and action down",)
    window.press("f8")
    story = window.ask(fw.Run.explain)
    assert (story.manner, story.action) == ("explored", "down")


def test_playing_stops_where_the_runs_first_differ(open_app):
    window = open_app("grid-4x3", size=TALL)
    runs = [fw.Run("grid-4x3", "q-learning", params={"alpha": alpha}) for alpha in (0.5, 0.4)]
    expected, points = fw.first_difference(*runs), window.app.watch.debugger.breakpoints
    compare(window, *runs)
    window.press("alt+5")
    window.choose("Kind", KINDS["runs differ"])
    window.click("Add breakpoint")
    window.press("space")
    window.wait_for(lambda: not window.session.controls.playing)
    window.settle()
    assert [view.moment.steps for view in window.session.views] == [expected] * 2
    assert f"step {expected}: the first run took" in window.bench.messages.toasts[-1].words
    window.session.replace(lambda runs: runs[:1])
    window.wait_for(lambda: "two runs side by side" in points.listed["runs differ"].problem)
    assert not points.armed
