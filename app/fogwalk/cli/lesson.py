"""What `open` and `check` do when they are given a lesson."""

from dataclasses import fields
from typing import TYPE_CHECKING

from fogwalk.cli.options import WorldOptions
from fogwalk.cli.output import print_json, print_rows, tell
from fogwalk.errors import FogwalkError

if TYPE_CHECKING:
    from fogwalk.lesson.file import LessonFile


def lesson_named(options: WorldOptions) -> "LessonFile | None":
    from fogwalk.lesson.find import find_lesson

    if not (path := find_lesson(options.source)):
        return None
    for field in fields(options)[1:]:
        if (given := getattr(options, field.name)) not in (None, []) and given is not False:
            option = "set" if field.name == "settings" else field.name.replace("_", "-")
            raise FogwalkError(
                f"A lesson says what each scene runs, so --{option} cannot apply. Leave it out."
            )
    from fogwalk.lesson.file import LessonFile

    return LessonFile(path)


def report_on_lesson(file: "LessonFile", *, run: bool, as_json: bool) -> None:
    from fogwalk.lesson.check import check_lesson

    unfinished = check_lesson(file, run=run)
    titles = [scene.title for scene in file.spec.scenes]
    if as_json:
        print_json({"title": file.spec.title, "scenes": titles, "checked_in_part": unfinished})
        return
    print(file.spec.title)
    rows = [
        (str(number), title, "checked in part" * (number in unfinished))
        for number, title in enumerate(titles, 1)
    ]
    print_rows(rows, indent="  ")
    if unfinished:
        tell(["To check the rest, add --run. That also runs the Python files that it names."])
