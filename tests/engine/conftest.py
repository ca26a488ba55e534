from textwrap import dedent, indent

import pytest

import fogwalk as fw
from tests.runs import SHOP, world_from

TEMPLATE = """\
import numpy as np
from fogwalk.learning import *
{top}
class Mine(Agent):
    def setup(self, task):
        self.q = task.table("observation", "action")
        self.n = 0
{setup}
    def act(self, seen, rng):
{act}
    def learn(self, step):
        self.n += 1
{learn}
"""


@pytest.fixture
def mine(write):
    def start(top="", setup="", act="return rng.below(4)", learn=""):
        parts = {"setup": setup, "act": act, "learn": learn}
        bodies = {name: indent(dedent(text).strip("\n"), " " * 8) for name, text in parts.items()}
        path = write("mine.py", TEMPLATE.format(top=dedent(top), **bodies))
        return fw.Run(world_from(SHOP), path)

    return start
