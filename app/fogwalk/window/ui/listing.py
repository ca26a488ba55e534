"""Tables of text and bars, of which only the rows on screen are drawn."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from imgui_bundle import imgui

from fogwalk.scene.draw.theme import Colour
from fogwalk.window.ui import style, widgets
from fogwalk.window.ui.style import px

T = TypeVar("T")
_TABLE_FONT = style.SMALL + 1
_SAMPLED = 32


def cell(words: str, colour: Colour | None = None, *, right: bool = False) -> None:
    """One line of text that keeps to the room left in its row."""
    room = imgui.get_content_region_avail().x
    shown = widgets.shortened(words, room)
    if right:
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + room - imgui.calc_text_size(shown).x)
    with style.colours(text=colour or style.theme.text):
        imgui.text_unformatted(shown)
    widgets.tooltip(words if shown != words else "")


def row_link(label: str, tip: str, *, chosen: bool = False, name: str = "") -> bool:
    """The first cell of a table's row, which makes the whole row a link."""
    room = imgui.get_content_region_avail().x
    shown = widgets.literal("\n".join(widgets.shortened(line, room) for line in label.split("\n")))
    flags = imgui.SelectableFlags_.span_all_columns
    clicked, _ = imgui.selectable(f"{shown}###{widgets.literal(name or label)}", chosen, flags)
    widgets.tooltip(tip)
    return clicked


def bar(low: float, high: float, words: str, colour: Colour) -> None:
    """A number, over a bar that covers the shares `low` to `high` of the room."""
    at, draw = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    width, bottom = imgui.get_content_region_avail().x, at.y + imgui.get_text_line_height() + px(2)
    track = style.packed(style.theme.raised, 0.6)
    draw.add_rect_filled((at.x, at.y - px(2)), (at.x + width, bottom), track, px(3))
    if high > low:
        left, right = at.x + low * width, at.x + high * width
        fill = style.packed(colour, 0.5 if style.theme.is_dark else 0.35)
        draw.add_rect_filled((left, at.y - px(2)), (max(right, left + 1), bottom), fill, px(3))
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + px(5))
    cell(words)


def fitted(
    title: str, texts: Sequence[str], *, sorted_by: bool = False, widest: float = 180
) -> tuple[str, float]:
    """A column wide enough for its title and its texts, of which both ends are sampled."""
    count = len(texts)
    ends = {*range(min(count, _SAMPLED)), *range(max(count - _SAMPLED, 0), count)}
    with style.font(size=_TABLE_FONT):
        heading = imgui.calc_text_size(title).x + px(14) * sorted_by  # room for the arrow
        needed = max([heading, *(imgui.calc_text_size(texts[at]).x for at in ends)])
    return title, min(needed + px(4), px(widest))


def rows(
    name: str,
    columns: Sequence[tuple[str, float]],
    items: Sequence[T],
    *,
    scrolls: bool = False,
    sort: Callable[[int, bool], None] | None = None,
) -> Iterator[T]:
    """Draw a table: begin each row that is on screen, and yield its item.

    Columns are (title, share of the width). `fitted` ones scroll sideways if they must.
    `sort` is told the column that the user has chosen, and whether the order is descending.
    """
    flags: int = imgui.TableFlags_.sortable if sort else 0
    flags |= imgui.TableFlags_.sizing_stretch_prop
    if scrolls:
        flags |= (
            imgui.TableFlags_.scroll_y | imgui.TableFlags_.row_bg | imgui.TableFlags_.pad_outer_x
        )
    least_width = sum(width + px(8) for _, width in columns) if scrolls else 0
    room = imgui.get_content_region_avail().x - imgui.get_style().scrollbar_size
    wide = least_width if least_width > room else 0
    flags |= imgui.TableFlags_.scroll_x if wide else 0
    imgui.push_style_var(imgui.StyleVar_.cell_padding, (px(4), px(4)))
    with style.font(size=_TABLE_FONT):
        if imgui.begin_table(name, len(columns), flags, inner_width=wide):
            for index, (title, share) in enumerate(columns):
                label = f"{widgets.literal(title)}##{index}"
                imgui.table_setup_column(label, imgui.TableColumnFlags_.width_stretch, share)
            imgui.table_setup_scroll_freeze(1, 1)
            if any(title for title, _ in columns):
                plain = {} if scrolls else {"table_header_bg": style.rgba(style.theme.panel, 0)}
                with style.colours(text=style.theme.muted, **plain):
                    imgui.table_headers_row()
            if sort and (specs := imgui.table_get_sort_specs()) and specs.specs_count:
                spec = specs.get_specs(0)
                sort(spec.column_index, spec.get_sort_direction() == imgui.SortDirection.descending)
            for item in widgets.visible(items):
                imgui.table_next_row()
                imgui.table_next_column()
                yield item
            imgui.end_table()
    imgui.pop_style_var()


def cells(*texts: str, colour: Colour | None = None) -> None:
    """The next cells of a table's row."""
    for words in texts:
        imgui.table_next_column()
        cell(words, colour)
