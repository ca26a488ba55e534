"""The numbers of a world that can be set without editing its file, as the window's sliders do."""

from dataclasses import replace

from fogwalk.world.build import world_from_source
from fogwalk.world.core.source import SETTINGS, WorldSource
from fogwalk.world.world import World


def settings_of(world: World) -> dict[str, float]:
    """Those that it has, as they now are."""
    given = world.source.settings
    return {
        name: given.get(name, own)
        for name in SETTINGS
        if (own := world.settings.get(name)) is not None
    }


def with_settings(world: World, settings: dict[str, float | None]) -> World:
    """They replace the file's own in all of its `[[changes]]`. None gives the file's own back."""
    source = WorldSource.model_validate(world.source.model_dump() | settings)
    return replace(world_from_source(source, saved=True), path=world.path)


def with_settings_of(old: World, edited: World, step: int) -> World:
    """`edited`, with what was set in `old`, unless the edit is to that very number."""
    own = edited.at(step).settings
    kept: dict[str, float | None] = {
        name: value
        for name, value in old.source.settings.items()
        if name in own and own[name] == old.settings.get(name)
    }
    return with_settings(edited, kept) if kept else edited
