"""Why, for an agent that keeps a belief."""

TALL = (1280, 1000)


def test_why_shows_a_planners_values_and_its_bayes_update(open_app):
    window = open_app("tiger", "qmdp", steps=1, size=TALL)
    window.wait_for(lambda: window.shows("Step 1"))
    assert all(map(window.shows, ["189", "145", "0.85", "0.15", "predicted × likelihood / 0.5"]))
    assert not window.shows("No table entry changed")
