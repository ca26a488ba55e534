"""World files, and the one sparse model that they all become."""

from fogwalk.world.building import build_world
from fogwalk.world.grid import Grid
from fogwalk.world.loading import list_worlds, load_world
from fogwalk.world.model import Model
from fogwalk.world.problems import WorldError
from fogwalk.world.source import WorldSource
from fogwalk.world.symbols import Symbols
from fogwalk.world.world import World

__all__ = [
    "Grid",
    "Model",
    "Symbols",
    "World",
    "WorldError",
    "WorldSource",
    "build_world",
    "list_worlds",
    "load_world",
]
