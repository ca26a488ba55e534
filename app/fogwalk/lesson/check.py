"""Finding every mistake in a lesson, before a class does."""

from fogwalk.config.diagnostics import Diagnostic, InvalidFile
from fogwalk.learning.agent_file import agent_file
from fogwalk.lesson.file import LessonFile
from fogwalk.lesson.runs import SceneBuilder


def check_lesson(file: LessonFile, *, run: bool) -> list[int]:
    """Returns the numbers of the scenes that only `run` would check to the end.

    Without `run`, no step is taken, nothing is compiled and no file that the lesson names is run.
    """
    problems: list[Diagnostic] = []
    unfinished = []
    for index in range(len(file.spec.scenes)):
        builder = SceneBuilder(file, index)
        try:
            if run:
                for each in builder.build() or ():
                    each.prepare()  # so that a class never waits for the compiler
            elif not _check_without_running(builder):
                unfinished.append(index + 1)
        except InvalidFile as mistakes:
            problems += mistakes.problems
    if problems:
        raise InvalidFile.about(str(file.path), file.text, problems)
    return unfinished


def _check_without_running(builder: SceneBuilder) -> bool:
    scene = builder.scene
    if scene.save is not None or any(agent_file(run.agent) for run in scene.runs):
        builder.check_files()
        return False
    if any(spec.agent.cls.given_model for spec in builder.specs()):
        return False  # it may start the solver as it is set up
    builder.check_view(builder.started())
    return scene.until is None
