"""The last step as a story: what the agent saw, chose, met and learned."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from imgui_bundle import imgui

from fogwalk.analysis.metrics import TITLES
from fogwalk.engine import Explanation, Moment
from fogwalk.engine.debug.explanation import worked_line
from fogwalk.engine.debug.own_account import BeliefUpdate
from fogwalk.engine.debug.seeing import what_it_saw
from fogwalk.formatting import counted, figure, told_apart
from fogwalk.learning.display_names import display_name
from fogwalk.scene.draw.theme import symbol_colour
from fogwalk.window.debugger.containers import Entry, containers_of, draw_entries, last_changes
from fogwalk.window.debugger.jumps import Jumps
from fogwalk.window.debugger.seeing import draw_view
from fogwalk.window.session.run_view import RunView
from fogwalk.window.session.session import Query
from fogwalk.window.ui import listing, style, widgets
from fogwalk.window.ui.axes import Axis
from fogwalk.window.ui.equation import draw_equation, value_link
from fogwalk.window.workbench import Workbench
from fogwalk.world import World

_FIRST_CHANGES = 8
_MOST_LINES = 200
_TALL = 680  # a window of this height shows the rule in its place in the story
_ENDINGS = {
    "goal": "It reached the goal, and the episode ended.",
    "ended": "The episode ended without reaching the goal.",
    "timeout": "The episode reached the step limit, and ended.",
}


class Why:
    def __init__(
        self, bench: Workbench, inspect: Callable[[str, tuple[int, ...]], None], jumps: Jumps
    ) -> None:
        self._bench, self._inspect, self._jumps = bench, inspect, jumps
        self._lists_all = False
        self._about_entry: Query[Explanation | None] = Query(bench.session)
        self._in_containers: Query[list[Entry]] = Query(bench.session)

    def draw(self, view: RunView) -> None:
        session, moment = self._bench.session, view.moment
        if story := session.explanation:
            self._draw_story(self._about_followed(story, moment), moment)
        elif session.is_racing:
            self._draw_progress(moment)
        elif view.needs_replay:
            widgets.text(
                "A save holds only its last step. To explain that step, replay the run once."
            )
            if widgets.button("Rebuild history", symbol="clock-rotate-left", emphasis="primary"):
                session.rebuild_history()
        elif moment.steps <= view.earliest:
            advice = "Take a step, and this shows what the agent saw, chose and learned."
            widgets.placeholder("shoe-prints", "No step to explain yet", advice)

    def _about_followed(self, story: Explanation, moment: Moment) -> Explanation:
        """With the working of the entry that was followed here, so that the trail goes on."""
        if not (entry := self._jumps.followed_to(moment.steps)):
            return story
        query = self._about_entry
        answer = query.get((moment, entry), lambda run, _: run.explain(entry=entry))
        return answer if answer and not query.is_pending else story

    def _draw_progress(self, moment: Moment) -> None:
        """What can still be read while steps fly by."""
        widgets.text("Why did it do that?", face="bold", size=style.LARGE)
        widgets.note("Pause on any step to see what the agent saw, chose and learned.")
        if widgets.button("Pause to see why", symbol="pause", keys="Space", width=-imgui.FLT_MIN):
            self._bench.session.pause()
        widgets.heading("So far")
        visits = moment.visits[~moment.world.model.terminal]
        shares = [("States visited", int(np.count_nonzero(visits)), len(visits))]
        if moment.goals or moment.world.grid:
            shares.append((TITLES["goals"], moment.goals, moment.episodes))
        shares.append(("Step limit used", moment.episode_steps, moment.world.step_limit))
        for title, part, whole in listing.rows("So far", [("", 2), ("", 3)], shares):
            listing.cell(title, style.theme.muted)
            imgui.table_next_column()
            listing.bar(0, part / (whole or 1), f"{part:,} of {whole:,}", style.theme.accent)
        if moment.numbers:
            widgets.heading("Its numbers")
            _draw_numbers({name: (value, value) for name, value in moment.numbers.items()}, moment)

    def _draw_story(self, story: Explanation, moment: Moment) -> None:
        theme = style.theme
        widgets.text(f"Step {story.step:,}", face="bold", size=style.LARGE)
        episode = f"episode {story.episode:,}"
        widgets.align_right(imgui.calc_text_size(episode).x)
        imgui.text_disabled(episode)
        followed = self._jumps.followed_to(story.step)
        for change in (one for one in story.changes if one.label == followed):
            before, after = told_apart(change.before, change.after)
            widgets.text(f"This step changed {followed} from {before} to {after}.", theme.changed)

        # Where the panel must scroll, the rule comes first: it is what a class is there to see.
        is_rule_first = bool(story.equations) and imgui.get_io().display_size.y < style.px(_TALL)
        if is_rule_first:
            widgets.text(f"It took {story.action} at {story.state}. {result(story)}")
            self._follow(_draw_working(story))

        widgets.heading("It saw")
        world = moment.world_at(story.step - 1)  # which may have changed since
        if story.view:
            draw_view(story.view, world)
            imgui.same_line()
        imgui.begin_group()
        widgets.text(what_it_saw(world, story.observation, story.state))
        if world.symbols:
            _draw_symbols("In view", story.symbols, world)
        imgui.end_group()
        if story.errors_of_sight:
            widgets.text(f"It {', and '.join(story.errors_of_sight)}.", theme.warning)
        if story.history is not None:
            widgets.text(f"It chose by the history “{story.history}”.")

        widgets.heading("It chose")
        widgets.text(reason(story))
        self._follow(_draw_options(story, moment))
        only_plans = moment.agent.cls.given_model and not story.changes
        if only_plans and not is_rule_first:
            self._follow(_draw_working(story))

        widgets.heading("Then")
        surprise = None if story.outcome == "as meant" else theme.warning
        widgets.text(result(story), surprise)
        symbols = moment.world.symbols
        # The map shows the view after the step, unless the agent has since been put elsewhere.
        if symbols and moment.episode_steps and story.step == moment.steps:
            now = [symbols.names[kind] for kind in moment.seen.symbols]
            if now != story.symbols:
                _draw_symbols("Now in view", now, moment.world)
        if story.ending:
            widgets.text(
                _ENDINGS[story.ending], theme.good if story.ending == "goal" else theme.bad
            )

        if story.belief:
            widgets.heading("Its belief")
            _draw_belief(story.belief, story.next_observation)
        if not only_plans:
            widgets.heading("It learned")
            if not is_rule_first:
                self._follow(_draw_working(story))
            if story.changes:
                self._draw_changes(story)
            if containers_of(moment):
                self._draw_container_changes(story, moment)
            elif not story.changes:
                widgets.note("No table entry changed.")
        if story.numbers:
            widgets.heading("Its numbers")
            _draw_numbers(story.numbers, moment)

    def _follow(self, entry: str) -> None:
        if entry:
            self._jumps.to_writer(entry)

    def _draw_container_changes(self, story: Explanation, moment: Moment) -> None:
        """Like the story, they may be a frame late."""
        if (entries := self._in_containers.get(moment, last_changes)) is None:
            return
        draw_entries(entries[:_FIRST_CHANGES], changed=True)
        if len(entries) > _FIRST_CHANGES:
            widgets.note(f"And {len(entries) - _FIRST_CHANGES:,} more.")
        elif not (entries or story.changes):
            widgets.note("No entry of a table, dict or list changed.")

    def _draw_changes(self, story: Explanation) -> None:
        shown = story.changes if self._lists_all else story.changes[:_FIRST_CHANGES]
        first = [told_apart(one.before, one.after) for one in shown[:_FIRST_CHANGES]]
        for change in listing.rows("Changes", _columns(("entry", "before", "after"), first), shown):
            tip = f"{change.label} changed by {figure(change.after - change.before)}."
            label = widgets.shortened_in_front(change.label, imgui.get_content_region_avail().x)
            if listing.row_link(label, f"{tip} Click to inspect it.", name=change.label):
                self._inspect(change.table, change.index)
            before, after = told_apart(change.before, change.after)
            listing.cells(before, colour=style.theme.muted)
            listing.cells(after, colour=style.theme.changed)
        if len(story.changes) > _FIRST_CHANGES:
            label = "Show fewer" if self._lists_all else f"Show {len(story.changes):,} changes"
            self._lists_all ^= widgets.button(label, "The largest come first", emphasis="quiet")
        if story.change_count > len(story.changes):
            widgets.note(f"{story.change_count:,} entries changed in all.")


def reason(story: Explanation) -> str:
    """Why this action, in a sentence."""
    if story.manner == "steered":
        wish = "the same" if story.chosen == story.action else story.chosen
        return f"You steered it: {story.action}. It had chosen {wish}."
    if story.manner == "chosen":
        return f"It took {story.action}. This agent shows no values to explain that."
    has_values = any(one.value is not None for one in story.options)
    ranks = [one.value if has_values else one.probability for one in story.options]
    top = max(rank for rank in ranks if rank is not None)
    best = [one.action for one, rank in zip(story.options, ranks, strict=True) if rank == top]
    if story.manner == "explored":
        favourite = f"{' and '.join(best[:4])} looked best" if best else "no action looked best"
        return f"It explored: it took {story.action}, though {favourite}."
    if len(best) == len(story.options):
        return f"It took {story.action}. Every action looked equally good."
    ties = [action for action in best if action != story.action]
    rivals = f", tied with {' and '.join(ties[:4])}" if ties else ""
    second = max((rank for rank in ranks if rank is not None and rank < top), default=None)
    if not ties and second is not None and figure(second) == figure(top):
        rivals = f", by only {figure(top - second)}"  # the table below would seem to show a tie
    return f"It was greedy: {story.action} looked best{rivals}."


def result(story: Explanation) -> str:
    place = f"{'Stayed at' if story.next_state == story.state else 'Went to'} {story.next_state}"
    how = "" if story.outcome == "as meant" else f" ({story.outcome})"
    how = how.replace("stayed put", "the action failed")  # the place says that it stayed
    seen = "" if story.next_observation == story.next_state else f", saw “{story.next_observation}”"
    return f"{place}{how}{seen}. Reward {figure(story.reward)}."


def _draw_symbols(caption: str, names: list[str], world: World) -> None:
    imgui.text_disabled(f"{caption}:" if names else f"{caption}: no symbol")
    for name, count in Counter(names).items():
        colour = symbol_colour(world, name, style.theme)
        widgets.pill(name + (f" × {count}" if count > 1 else ""), colour)


def _draw_options(story: Explanation, moment: Moment) -> str:
    """Returns the entry whose value was clicked, if any."""
    axis = Axis([0, *(one.value or 0 for one in story.options)], margin=0)
    title = display_name(story.table, moment.agent.cls) if story.table else "value"
    columns, clicked = [("action", 3.0), (title, 4.4), ("probability", 3.0)], ""
    has_values = any(one.value is not None for one in story.options)
    if not has_values:
        del columns[1]
    for at in listing.rows("Options", columns, range(len(story.options))):
        action, value, chance = story.options[at]
        is_taken = action == story.action
        colour = style.theme.accent if is_taken else style.theme.muted
        with style.font("bold" if is_taken else "regular", style.SMALL + 1):
            tick = f"  {widgets.icon('check')}" if is_taken else ""
            listing.cell(action + tick, colour if is_taken else None)
        if has_values:
            imgui.table_next_column()
        if value is not None:
            begin, end = np.sort(axis.shares([0, value]))
            corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
            listing.bar(begin, end, figure(value), colour)
            if story.option_entries and value_link(story.option_entries[at], corner, room):
                clicked = story.option_entries[at]
        imgui.table_next_column()
        if chance is not None:
            words = f"about {chance:.0%}" if story.estimated_from else f"{chance:.1%}"
            listing.bar(0, chance, words, colour)
    if story.estimated_from:
        widgets.note(f"Estimated by asking copies of the agent {story.estimated_from:,} times.")
    elif story.options[0].probability is None:
        widgets.note("Its probabilities are not known, and could not be estimated.")
    return clicked


def _draw_belief(update: BeliefUpdate, observation: str) -> None:
    terms = [("predicted", 3.0), ("likelihood", 3.0)] if update.evidence else []
    columns = [("state", 3.2), ("before", 2.1), *terms, ("after", 2.3)]
    for one in listing.rows("Belief", columns, update.states):
        listing.cell(one.state)
        listing.cells(_probability(one.before), colour=style.theme.muted)
        if terms:
            listing.cells(_probability(one.predicted), _probability(one.likelihood))
        imgui.table_next_column()
        listing.bar(0, one.after, _probability(one.after), style.theme.accent)
    if others := update.state_count - len(update.states):
        widgets.note(f"And {counted(others, 'other state')}.")
    if update.evidence:
        widgets.note(
            f"Bayes's rule: after = predicted × likelihood / {figure(update.evidence, 3)}. The "
            f"likelihood is the chance of seeing “{observation}” in that state."
        )


def _probability(chance: float | None) -> str:
    """Never rounded to 0 or 1, which would say that something is ruled out."""
    if chance is None:
        return ""
    if 0 < chance < 0.001 or 0.999 < chance < 1 - 1e-12:
        return "<.001" if chance < 0.5 else ">.999"
    return figure(round(chance, 3))


def _draw_working(story: Explanation) -> str:
    """Returns the entry whose value was clicked, if any."""
    if not story.working:
        return ""
    flags = imgui.ChildFlags_.auto_resize_y | imgui.ChildFlags_.always_use_window_padding
    imgui.push_style_var(imgui.StyleVar_.child_rounding, style.px(6))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (style.px(9), style.px(7)))
    with style.colours(child_bg=style.theme.background):
        imgui.begin_child("Rule", (0, 0), flags)
    imgui.pop_style_var(2)
    clicked, given = "", set()
    for index, line in enumerate(story.working[:_MOST_LINES]):
        if index:
            imgui.separator()
        if isinstance(line, str):
            with style.font(size=style.SMALL + 1):
                imgui.text_wrapped(widgets.printable(_broken_to_fit(worked_line(line)[:2000])))
            continue
        imgui.push_id(index)
        is_repeat = line.symbols in given
        given.add(line.symbols)
        term = draw_equation(line, style.SMALL + 1, links=story.read_from, numbers_only=is_repeat)
        clicked = story.read_from[term] if term else clicked
        imgui.pop_id()
    imgui.end_child()
    return clicked


def _broken_to_fit(formula: str) -> str:
    """One that must wrap reads best broken after its entry, and then before its result."""
    entry_apart = formula.replace(") = ", ")\n= ", 1)
    room = imgui.get_content_region_avail().x
    fitting = (one for one in (formula, entry_apart) if imgui.calc_text_size(one).x <= room)
    return next(fitting, "\n= ".join(entry_apart.rsplit(" = ", 1)))


def _columns(titles: Sequence[str], pairs: Iterable[Sequence[str]]) -> list[tuple[str, float]]:
    """A name gives way to its two numbers, which are of no use when cut short."""
    room = imgui.get_content_region_avail().x
    widest = max((imgui.calc_text_size(text).x for pair in pairs for text in pair), default=0)
    share = min(max((widest + style.px(8)) / max(room, 1), 0.22), 0.36)
    return list(zip(titles, (1 - 2 * share, share, share), strict=True))


def _draw_numbers(numbers: Mapping[str, tuple[float, float]], moment: Moment) -> None:
    """A number that stands for a word, such as a phase, is shown as the agent's status has it."""
    status, rows = dict(moment.status), []
    for name, (before, after) in numbers.items():
        title = display_name(name, moment.agent.cls)
        was, now = told_apart(before, after)
        if isinstance(after, bool):
            was, now = ("yes" if each else "no" for each in (before, after))
        elif status.get(title, "")[:1].isalpha() and moment.numbers.get(name) == after:
            was = now = status[title]
        rows.append((name, title, was if was != now else "", now))
    columns = _columns(("", "", ""), (row[2:] for row in rows))
    for name, title, was, now in listing.rows("Numbers", columns, rows):
        listing.cell(title)
        widgets.tooltip(f"{title}. In a breakpoint, it is called {name}.")
        listing.cells(was, colour=style.theme.muted)
        listing.cells(now)
