import pytest

from tests.world.helpers import error_of, grid_text

MANY = """\
Discount = 0.9
step_limt = 50
goal = "fush"
map = '''
    #######
    #F.＃..#
    #.S..#
    #######
'''
[legend]
F = { symbol = "fish" }
[motion]
headings = true
actions.go = [{ chance = 0.5, move = "front" }, { chance = 0.25 }]
[sight]
noise_symbols = 99
"""


def test_every_problem_is_reported_at_once_with_its_place_and_remedy():
    expected = [
        (1, 1, "Did you mean 'discount'?"),
        (2, 1, "Did you mean 'step_limit'?"),
        (3, 8, "Did you mean 'fish'?"),
        (6, 8, "full-width character: type the plain '#'"),
        (7, 11, "has 6 characters, but the others have 7. Add 1."),
        (14, 14, "sum to 0.75, not 1. Raise them by 0.25"),
        (16, 17, "99 noise symbols but only 9 floor cells"),
    ]
    problems = error_of(MANY).problems
    assert [(found.line, found.column) for found in problems] == [place[:2] for place in expected]
    for found, (_, _, words) in zip(problems, expected, strict=True):
        assert words in found.message


def test_the_line_is_quoted_with_a_caret_that_allows_for_wide_letters():
    error = error_of(grid_text("肉S?G", tables='[legend]\n"肉" = { symbol = "肉" }'))
    heading, quote, caret = str(error).split("\n")
    assert heading.startswith("world.toml:3:3: The map character '?' is unknown.")
    assert (quote, caret) == ("    肉S?G", "       ^")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (grid_text("S#G"), 3, "cannot be reached from the start at 0,0"),
        (grid_text("SHG", tables="[legend]\nH = { ends = true }"), 3, "cannot be reached"),
        (grid_text("S.."), 2, "has no goal"),
        (grid_text("S.g"), 3, "Did you mean 'G'"),
        (grid_text("S G"), 3, "space"),
        (grid_text("S.G", "", "..."), 4, "blank"),
        (grid_text("#G#"), 2, "nowhere to start"),
        (grid_text(""), 2, "empty"),
        (grid_text("S" + "." * 1024), 2, "1024×1024"),
        (grid_text("S.G", keys="discount = 1.5"), 1, "less than or equal to 1"),
        (grid_text("S.G", keys='discount = "0.9"'), 1, "without quotes"),
        (grid_text("S.G", keys="discount = 0,9"), 1, "like 0.5"),
        (grid_text("S.G", keys="discount = 95%"), 1, "plain number"),
        (grid_text("S.G", keys="start = (1, 0)"), 1, "square brackets"),
        (grid_text("S.G", tables="[legend]\n$ = { reward = 1 }"), 6, "in quotes, as in"),
        (grid_text("S.G", keys="step_reward = nan"), 1, "finite"),
        (grid_text("S.G", keys="name = “Shop”"), 1, 'plain "'),
        (grid_text("S.G", keys="slip = 0.1"), 1, "under [motion]"),
        (grid_text("S.G", keys="step_limit = 1"), 1, "2 steps away"),
        (grid_text("S.G", tables="[sight]\ndiscount = 0.5"), 6, "above the first [section]"),
        (grid_text("S.G", tables="[legend]\ndiscount = 0.5"), 6, "above the first [section]"),
        (grid_text("S.G", tables="[Motion]\nslip = 0.5"), 5, "Did you mean 'motion'"),
        (grid_text("S.G", tables="[motion]\nheadings = True"), 6, "lower case"),
        (grid_text("S.G", tables="[sensors]\nwalls = ['up', 'rigth']"), 6, "mean 'right'"),
        (grid_text("S.G", tables="[sensors]\nwalls = ['front']"), 6, "without headings"),
        (grid_text("S.G", tables="[sensors]\nmiss = 0.1"), 6, "only to wall sensors"),
        (grid_text("S.G", tables="[legend.X]\nsymbol = 'x'\ngoal = true"), 5, "wall = false"),
        (
            grid_text(
                "G", "S", tables="[motion]\nheadings=true\n[[motion.actions.a]]\nmov='front'"
            ),
            9,
            "mean 'move'",
        ),
        (
            grid_text("S.G", tables="[motion]\nheadings=true\nactions.spin=[{turn='left'}]"),
            5,
            "cannot be reached",
        ),
        (grid_text("SM", keys="goal = 'm'", tables="[legend]\nM = {symbol='m'}"), 3, "already at"),
        (grid_text("S.", keys="goal = 'm'", tables="[legend]\nM = {symbol='m'}"), 1, "with 'M'"),
        ("map = '''\nS.G\n", 2, "Close the quotes"),
        ("name = 'x'", 0, "'map' is missing"),
    ],
)
def test_one_mistake_gives_one_problem(text, line, words):
    (problem,) = error_of(text).problems
    assert problem.line == line and words in problem.message, problem


def test_a_bare_map_is_placed_too():
    (problem,) = error_of("\n\n  S..\n  .?G\n", "text").problems
    assert (problem.line, problem.column) == (4, 4)


def test_a_files_control_characters_never_reach_the_terminal():
    assert "\x1b" not in str(error_of("S\x1b[2JG", "text"))


def test_a_world_with_too_many_outcomes_is_refused():
    text = grid_text(*[".C" * 100] * 199, "G" * 200, tables="[legend]\nC = { restart = true }")
    assert "the limit is 16,000,000" in str(error_of(text))
