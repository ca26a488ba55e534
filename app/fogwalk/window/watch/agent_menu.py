"""The agents under their families' headings, in as many columns as it takes to show them all."""

from collections.abc import Mapping, Sequence

from imgui_bundle import imgui

from fogwalk.learning import AgentSpec, by_family
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px
from fogwalk.world import World

Column = Mapping[str, Sequence[AgentSpec]]
_GAP = 20
_WIDEST = 300
_FOOTER = 70  # the menu's padding, and the row below the agents


def agent_title(agent: AgentSpec) -> str:
    return agent.labelled(agent.title)


def draw_agents(
    agents: Sequence[AgentSpec], world: World, present: AgentSpec | None
) -> AgentSpec | None:
    """Those that cannot run in `world` are grey. Returns the one just chosen."""
    picked = None
    for number, column in enumerate(_arranged(by_family(agents))):
        if number:
            imgui.same_line(0, px(_GAP))
        width = _width(column)
        imgui.begin_group()
        for family, members in column.items():
            with style.font("bold", 12):
                heading = widgets.shortened(family.upper(), width)
                imgui.align_text_to_frame_padding()
                imgui.text_colored(style.rgba(style.theme.accent), heading)
            for agent in members:
                refusal, chosen = agent.refusal(world), bool(present and present.name == agent.name)
                label = widgets.shortened(agent_title(agent), width)
                tip = f"{refusal or agent.summary}\nIn files and commands it is {agent.name}."
                if widgets.option(label, chosen, tip, not refusal, name=agent.name, width=width):
                    picked = None if chosen else agent
        imgui.end_group()
    return picked


def _arranged(families: Column) -> list[Column]:
    """The fewest columns that fit in the window's height; failing that, the most in its width."""
    screen, line = imgui.get_io().display_size, imgui.get_text_line_height_with_spacing()
    rows = max(2, int((screen.y - px(_FOOTER)) * 0.7 / line))
    while True:
        columns = _columns(families, rows)
        if len(columns) < 2 or sum(_width(each) + px(_GAP) for each in columns) < screen.x:
            return columns
        rows += 1


def _columns(families: Column, rows: int) -> list[Column]:
    columns: list[dict[str, Sequence[AgentSpec]]] = []
    used = rows
    for family, members in families.items():
        if used + len(members) + 1 > rows:
            columns.append({})
            used = 0
        columns[-1][family] = members
        used += len(members) + 1
    return [*columns]


def _width(column: Column) -> float:
    with style.font("bold", 12):
        widths = [imgui.calc_text_size(family.upper()).x for family in column]
    titles = (agent_title(agent) for members in column.values() for agent in members)
    return min(max(*widths, *(imgui.calc_text_size(title).x for title in titles)), px(_WIDEST))
