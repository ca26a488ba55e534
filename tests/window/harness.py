"""Drives the whole window with real pygame events, and no OpenGL.

Widgets are found by their labels: for a moment, ImGui's widget functions are wrapped to note
where each was drawn. Time and the other threads move only with the frames: see `turns`.
"""

import itertools

import pygame
from imgui_bundle import imgui, implot

from fogwalk.scene.draw.theme import load_theme
from fogwalk.window.app import App
from fogwalk.window.storage.settings import Settings
from fogwalk.window.ui import style

_LABELLED = """button small_button invisible_button selectable menu_item checkbox radio_button
    input_text input_text_with_hint input_text_multiline input_int input_float input_double
    slider_int slider_float drag_int drag_float collapsing_header tree_node text_link
    begin_tab_item color_edit3 color_button""".split()  # noqa: SIM905
_OPENING = ["begin_combo", "begin_menu"]
_TEXTS = ["text", "text_wrapped", "text_unformatted", "text_disabled", "text_colored"]
_MODIFIERS = {
    "ctrl": pygame.KMOD_LCTRL,
    "shift": pygame.KMOD_LSHIFT,
    "alt": pygame.KMOD_LALT,
    "cmd": pygame.KMOD_LGUI,
}


class NoScreen:
    density = magnification = 1.0
    caret = None
    is_fullscreen = False

    def __init__(self):
        self.title, self.uploads, self._ids = "", 0, itertools.count(100)

    def to_layout(self, point):
        return point[0] * self.magnification, point[1] * self.magnification

    def take_text_at(self, caret):
        self.caret = caret

    def upload(self, surface, texture):
        self.uploads += 1
        return texture or next(self._ids)

    def release(self, texture):
        pass

    def set_title(self, title):
        self.title = title

    def toggle_fullscreen(self):
        self.is_fullscreen = not self.is_fullscreen


class Window:
    """`items` maps the label of each visible widget to its rectangle; `texts` lists the words."""

    def __init__(self, monkeypatch, turns, make_run=None, size=(1280, 720)):
        self.turns = turns
        self.size, self.items, self.texts, self.bugs = size, {}, [], []
        pygame.display.init()
        pygame.event.clear()
        style.create_context()
        self._patches = monkeypatch.context()
        self._spy(self._patches.__enter__())
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures
        settings = Settings.load()
        style.apply(load_theme(settings.theme), settings.scale)
        self.app = App(NoScreen(), settings, make_run)
        self.bench, self.session = self.app.bench, self.app.bench.session
        self.bench.report_bug = self.bugs.append
        self.is_open = True

    @property
    def moment(self):
        return self.session.moment

    def close(self):
        if self.is_open:
            self.is_open = False
            self.app.close()
            self.turns.pass_time(0)  # in which its threads end
            self._patches.__exit__(None, None, None)
            style.destroy_context()

    def frame(self, count=1, seconds=1 / 60):
        for _ in range(count):
            self.turns.pass_time(seconds)
            self.app.update()
            io = imgui.get_io()
            io.display_size, io.delta_time = imgui.ImVec2(*self.size), seconds
            self.items, self.texts = {}, []
            imgui.new_frame()
            self.app.draw()
            imgui.render()
            for texture in imgui.get_platform_io().textures:
                if texture.status == imgui.ImTextureStatus.want_destroy:
                    texture.set_tex_id(0)
                    texture.set_status(imgui.ImTextureStatus.destroyed)
                elif texture.status != imgui.ImTextureStatus.destroyed:
                    texture.set_tex_id(1)
                    texture.set_status(imgui.ImTextureStatus.ok)
            if self.bugs:
                raise self.bugs[0]

    def wait_for(self, condition, frames=600):
        for _ in range(frames):
            self.frame()
            if condition():
                return
        raise AssertionError(f"gave up waiting; on show: {self.texts}")

    def settle(self):
        """Wait until no job is left and its results are drawn. The run may still be playing."""
        for _ in range(2):
            self.wait_for(lambda: self.turns.have_all_begun and not self.session.has_jobs)
            self.frame()

    def post(self, kind, **fields):
        pygame.event.post(pygame.Event(kind, {"scancode": 0} | fields))

    def point(self, target, across=0.5, down=0.5):
        """The pixel of a label's widget, once it is on show; or `target` itself, if a pixel."""
        if not isinstance(target, str):
            return target
        self.wait_for(lambda: target in self.items)
        self.frame(2)  # a pop-up takes this long to find its place
        left, top, right, bottom = self.items[target]
        return int(left + (right - left) * across), int(top + (bottom - top) * down)

    def move(self, target, across=0.5, down=0.5):
        at = self.point(target, across, down)
        self.post(pygame.MOUSEMOTION, pos=at, rel=(0, 0), buttons=(0, 0, 0))
        self.frame(2, seconds=0.2)  # long enough that two clicks are not a double click
        return at

    def click(self, target, across=0.5, down=0.5, button=pygame.BUTTON_LEFT):
        at = self.move(target, across, down)
        for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self.post(kind, pos=at, button=button)
            self.frame()
        self.settle()

    def drag(self, start, end, button=pygame.BUTTON_LEFT):
        start, end = self.move(start), self.point(end)
        self.post(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
        self.frame()
        self.move(((start[0] + end[0]) // 2, (start[1] + end[1]) // 2))
        self.move(end)
        self.post(pygame.MOUSEBUTTONUP, pos=end, button=button)
        self.settle()

    def scroll(self, target, notches):
        self.move(target)
        self.post(pygame.MOUSEWHEEL, precise_x=0.0, precise_y=float(notches))
        self.frame(2)

    def press(self, keys, settle=True, place=0):
        """Keys by pygame's names, such as "space", "." or "ctrl+shift+s"."""
        *held, name = keys.split("+")
        key, mod = pygame.key.key_code(name), sum(_MODIFIERS[word] for word in held)
        self.post(pygame.KEYDOWN, key=key, scancode=place, mod=mod)
        self.post(pygame.KEYUP, key=key, scancode=place, mod=0)
        self.frame(2)
        if settle:
            self.settle()

    def type(self, text):
        self.frame(2)
        if self.bench.screen.caret:  # or else the system sends no text
            self.post(pygame.TEXTINPUT, text=text)
        self.frame(2)

    def fill(self, label, text):
        """Replace what is in a text field, and press Enter."""
        self.click(label)
        self.press("ctrl+a")
        self.type(text)
        self.press("return")

    def choose(self, dropdown, option):
        self.click(dropdown)
        self.click(option)

    def drop(self, path):
        self.post(pygame.DROPFILE, file=str(path))
        self.settle()

    def shows(self, words):
        return any(words in text for text in self.texts)

    def ask(self, question):
        """`question(run)` for the run in focus, answered on its own thread."""
        answers = []
        self.session.ask(lambda run, _: question(run), answers.append)
        self.wait_for(lambda: answers)
        return answers[0]

    def _spy(self, patch):
        def note(label, low, high):
            shown, _, name = label.partition("###" if "###" in label else "##")
            name = name.replace("\u200b", "")  # which keeps a # in a name from acting
            self.items[name or shown] = (low.x, low.y, high.x, high.y)
            if shown:
                self.items.setdefault(shown, self.items[name or shown])

        def labelled(draw):
            def spied(label, *args, **named):
                result = draw(label, *args, **named)
                if imgui.is_item_visible():
                    note(label, imgui.get_item_rect_min(), imgui.get_item_rect_max())
                return result

            return spied

        def opening(draw):
            def spied(label, *args, **named):
                low = imgui.get_cursor_screen_pos()
                note(label, low, low + imgui.ImVec2(30, imgui.get_text_line_height()))
                return draw(label, *args, **named)

            return spied

        def worded(draw):
            def spied(*args):
                self.texts.append(args[-1])
                return draw(*args)

            return spied

        def end_plot(draw=implot.end_plot):
            low = implot.get_plot_pos()
            note(self._plot, low, low + implot.get_plot_size())
            draw()

        def begin_plot(label, *args, draw=implot.begin_plot, **named):
            self._plot = label
            return draw(label, *args, **named)

        for names, spy in ((_LABELLED, labelled), (_OPENING, opening), (_TEXTS, worded)):
            for name in names:
                patch.setattr(imgui, name, spy(getattr(imgui, name)))
        patch.setattr(implot, "begin_plot", begin_plot)
        patch.setattr(implot, "end_plot", end_plot)
