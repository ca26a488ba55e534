"""World files, and the one sparse model that they all become."""

from fogwalk.config.diagnostics import InvalidFile
from fogwalk.world.build import world_from_source
from fogwalk.world.core.model import Model
from fogwalk.world.core.source import WorldSource
from fogwalk.world.grid.geometry import Grid
from fogwalk.world.grid.symbols import Symbols
from fogwalk.world.load import list_worlds, load_world
from fogwalk.world.world import World

__all__ = [
    "Grid",
    "InvalidFile",
    "Model",
    "Symbols",
    "World",
    "WorldSource",
    "list_worlds",
    "load_world",
    "world_from_source",
]
