"""The grammar of .pomdp and .mdp files, with the departures from it that real files make."""

from contextlib import suppress
from math import prod

import numpy as np

from fogwalk.arrays import Floats
from fogwalk.config.diagnostics import MOST_SHOWN, sums_to_one
from fogwalk.errors import suggest
from fogwalk.world.core import limits
from fogwalk.world.formats.cassandra.lexer import END, MistakeError, Tokens, describe
from fogwalk.world.formats.cassandra.wildcard_table import ANY, Rules

_PREAMBLE = ("discount", "values", "states", "actions", "observations")
_ENTRIES = ("T", "O", "R")
_PROBABILITY = (0, 1, "a probability")
_REWARD = (-limits.REWARD, limits.REWARD, "a reward")
_DIALECTS = {
    "agents": "This is a multi-agent .dpomdp file. Only single-agent models can be read.",
    "costs": "'costs:' is PyPOMDP's dialect. Write the costs as R: entries.",
    "init_state": "'init_state:' is PyPOMDP's dialect. Write 'start:' instead.",
    "OO": "'OO:' entries, where an observation depends on the old state too, are not standard. "
    "Use O: entries, or write the world as a state graph in TOML.",
}


class Names:
    """The states, the actions or the observations, as declared at `place`."""

    def __init__(self, kind: str, names: list[str], place: int) -> None:
        self.kind, self.names, self._place = kind, names, place
        self.index = {"*": ANY} | {name: index for index, name in enumerate(names)}
        self._used: dict[str, int] = {}  # each word that was looked up, and where it first was

    def __len__(self) -> int:
        return len(self.names)

    def find(self, word: str, place: int) -> int:
        self._used.setdefault(word, place)
        if (index := self.index.get(word)) is not None:
            return index
        if not _is_count(word):
            raise MistakeError(
                f"There is no {self.kind} {describe(word)}. {suggest(word, self.names)}", place
            )
        if int(word) >= len(self):
            raise MistakeError(
                f"There is no {self.kind} {word}. They run from 0 to {len(self) - 1}.", place
            )
        return int(word)

    def unmentioned(self) -> list[str]:
        """The names that were written out, and that no entry has used."""
        used = {self.index.get(word, word) for word in self._used}
        unused = (name for at, name in enumerate(self.names) if not {at, str(at)} & used)
        return [name for name in unused if not _is_count(name)]

    def doubt(self) -> MistakeError | None:
        """Why the file's numbers might mean other things than `find` took them for."""
        first, *others = self.names
        if _is_count(first) and others and not any(word[0].isdigit() for word in others):
            return MistakeError(
                f"{describe(others[0])} follows the number of {self.kind}s. Give a count or "
                "names, not both, and begin a comment with #.",
                self._place + 1,
            )
        if not others and first[0].isdigit() and not _is_count(first):
            message = f"{describe(first)} is not a count. Write a plain whole number, or names."
            return MistakeError(message, self._place)
        numbers = [word for word in self._used if _is_count(word)]
        misplaced = [word for word in numbers if self.index.get(word, int(word)) != int(word)]
        only_indices = [word for word in numbers if word not in self.index]
        only_names = [word for word in misplaced if int(word) >= len(self)]
        if not misplaced or (only_names and not only_indices):
            return None
        word = (only_indices or misplaced)[0]
        return MistakeError(
            f"Some {self.kind}s have numbers for names, so {word} could be a name or an index "
            f"from 0. If the entries use indices, write '{self.kind}s: {len(self)}'. If they "
            "use names, begin each name with a letter.",
            self._used[word],
        )


class Parser:
    """Reads the preamble when made, raising its first mistake; `read_entries` does the rest."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self.notes: list[str] = []
        self._doubts: list[MistakeError] = []
        self.discount = 1.0
        self.reward_sign = 1
        declared, start_place = self._preamble()
        self.states, self.actions = declared["states"], declared["actions"]
        self.observations = declared.get("observations")
        states, actions = len(self.states), len(self.actions)
        self.transitions = Rules(actions, states, states)
        self.emissions = Rules(actions, states, len(self.observations or "1"))
        self.rewards = Rules(actions, states, states, len(self.observations or "1"))
        self.start: Floats = np.full(states, 1 / states)
        if start_place is not None:
            resume, tokens.at = tokens.at, start_place
            self.start = self._start()
            tokens.at = resume
        elif self.observations is None:
            self.notes.append("The file gives no start, so every state is taken as equally likely.")

    def doubts(self) -> list[MistakeError]:
        """What was read in one way, and could as well be read in another."""
        declared = filter(None, (self.states, self.actions, self.observations))
        return self._doubts + [doubt for names in declared if (doubt := names.doubt())]

    def _preamble(self) -> tuple[dict[str, Names], int | None]:
        tokens, places = self._tokens, dict[str, int]()
        lists: dict[str, list[str]] = {}
        if "\0" in tokens.peek():
            raise MistakeError("This is not UTF-8 text. Save the file as UTF-8.", None)
        if tokens.peek().startswith("<"):
            raise MistakeError("This is XML, such as POMDPX. Convert it to .pomdp first.", 0)
        while tokens.peek() not in (*_ENTRIES, END):
            if lists and tokens.peek() not in (*_PREAMBLE, "start"):
                # A list of names runs on into an unknown line, as far as that line's colon.
                line = tokens.first_on_line(tokens.at)
                tokens.at = line if line > max(places.values()) + 1 else tokens.at
            key = self._keyword((*_PREAMBLE, "start"))
            if key in places:
                raise MistakeError(f"'{key}' is given twice. Remove one.", tokens.at - 1)
            places[key] = tokens.at
            if key == "start" and not tokens.skip("include"):
                tokens.skip("exclude")
            self._colon(key)
            if key == "discount":
                self.discount = tokens.number(0, 1, "the discount")
            elif key == "values":
                if (word := tokens.take()) not in ("reward", "rewards", "cost", "costs"):
                    raise MistakeError(
                        f"Write reward or cost, not {describe(word)}.", tokens.at - 1
                    )
                self.reward_sign = -1 if word.startswith("cost") else 1
            else:
                lists[key] = tokens.until_keyword()
        for key in ("states", "actions"):
            if key not in places:
                raise MistakeError(f"There is no '{key}:' line. Add one before the entries.", None)
        if "discount" not in places:
            self.notes.append("The file gives no discount, so 1 is assumed.")
        if "values" not in places:
            self.notes.append(
                "The file has no 'values:' line, so its numbers are taken as rewards."
            )
        declared = {
            key: _declare(key, lists[key], places[key] + 1) for key in _PREAMBLE if key in lists
        }
        if (rows := len(declared["states"]) * len(declared["actions"])) > limits.IMPORTED_ENTRIES:
            raise too_many(rows, places["states"] + 1)
        return declared, places.get("start")

    def _keyword(self, allowed: tuple[str, ...]) -> str:
        place, word = self._tokens.at, self._tokens.take()
        if word in allowed:
            return word
        if word in (*_PREAMBLE, "start"):
            raise MistakeError(
                f"'{word}' comes too late. Move it above the T, O and R entries.", place
            )
        if _is_number(word):
            raise MistakeError(
                "There are more numbers here than the entry has room for. Remove some.", place
            )
        advice = suggest(word, dict.fromkeys(allowed + _ENTRIES))
        raise MistakeError(
            _DIALECTS.get(word, f"{describe(word)} cannot begin an entry. {advice}"), place
        )

    def _colon(self, after: str) -> None:
        if not self._tokens.skip(":"):
            raise MistakeError(f"Put a colon after '{after}'.", self._tokens.at)

    def _start(self) -> Floats:
        tokens, states = self._tokens, len(self.states)
        manner = "" if tokens.peek() == ":" else tokens.take()
        tokens.take()
        place, words = tokens.at, tokens.until_keyword()
        if words == ["uniform"]:
            if "uniform" in self.states.index:
                message = "A state is also called 'uniform'. Rename it, or write 'start include:'."
                self._doubts.append(MistakeError(message, place))
            return self.start
        is_named = all(word in self.states.index and not _is_count(word) for word in words)
        is_one = len(words) == 1 and _is_count(words[0])
        is_one = is_one and (int(words[0]) < states or words[0] in self.states.index)
        if is_named and not manner and len(words) == states > 1 and all(map(_is_number, words)):
            message = "These could be chances or names of states. Begin each name with a letter."
            self._doubts.append(MistakeError(message, place))
        if not (manner or is_named or is_one or words[0][0].isalpha() or words[0][0] == "_"):
            if len(words) != states:
                raise MistakeError(
                    f"The start has {len(words)} numbers. Give {states}, one for each state.",
                    place,
                )
            tokens.at = place
            start = tokens.numbers(states, *_PROBABILITY)
            if not sums_to_one(start.sum()):
                raise MistakeError(f"The start sums to {start.sum():.6g}. Make it sum to 1.", place)
            return start / float(start.sum())
        if not manner and len(words) > 1:
            self.notes.append("The start lists several states, which are taken as equally likely.")
        listed = np.zeros(states, bool)
        for offset, word in enumerate(words):
            index = self.states.find(word, place + offset)
            is_mixed = (word in self.states.index) != (words[0] in self.states.index)
            if (is_mixed and not manner) or (index != ANY and listed[index]):
                message = "This start is neither a list of different states nor a chance for each."
                self._doubts.append(MistakeError(f"{message} Write one of those.", place))
            listed[slice(None) if index == ANY else index] = True
        listed ^= manner == "exclude"
        if not listed.any():
            raise MistakeError("This leaves no state to start in. Name at least one.", place - 1)
        return listed / float(listed.sum())

    def read_entries(self) -> list[MistakeError]:
        tokens, mistakes = self._tokens, list[MistakeError]()
        while tokens.peek() and len(mistakes) <= MOST_SHOWN:
            place = tokens.at
            try:
                self._entry()
            except MistakeError as mistake:
                mistakes.append(mistake)
                tokens.at = place + 1
                while tokens.peek() and not self._at_entry():
                    tokens.at += 1
            writes = self.transitions.writes + self.emissions.writes + self.rewards.writes
            if writes > limits.IMPORTED_ENTRIES:
                return [too_many(writes, place)]
        if len(alike := self.actions.unmentioned()) > 1:
            self.notes.append(
                f"No entry mentions the actions '{' '.join(alike)[:60]}', so they all do the same. "
                "If those words are a comment, begin it with #."
            )
        return mistakes

    def _at_entry(self) -> bool:
        before, word, after = self._tokens.words[self._tokens.at - 1 : self._tokens.at + 2]
        return before != ":" and word in _ENTRIES and after == ":"

    def _entry(self) -> None:
        tokens = self._tokens
        place, letter = tokens.at, self._keyword(_ENTRIES)
        self._colon(letter)
        if letter == "T":
            rules, axes = self.transitions, [self.actions, self.states, self.states]
        elif letter == "R":
            rules, axes = self.rewards, [self.actions, self.states, self.states]
            axes += [self.observations] if self.observations else []
        elif self.observations:
            rules, axes = self.emissions, [self.actions, self.states, self.observations]
        else:
            raise MistakeError(
                "An O entry needs an 'observations:' line. Add one at the top.", place
            )
        index = [axes[0].find(tokens.peek(), tokens.at)]
        tokens.at += 1
        while len(index) < len(axes) and tokens.skip(":"):
            index.append(axes[len(index)].find(tokens.peek(), tokens.at))
            tokens.at += 1

        unused = [ANY] * (len(rules.shape) - len(axes))  # an MDP's rewards have no observation
        bounds = _REWARD if letter == "R" else _PROBABILITY
        shape = rules.shape[len(index) : len(axes)]
        if not shape:
            if tokens.skip(":") and unused and tokens.skip("*"):
                tokens.skip(":")
            rules.write(index + unused, place, tokens.number(*bounds))
            return
        if len(shape) > 2:
            raise MistakeError("An R entry needs a state as well as an action. Add ': *'.", place)
        everywhere = index + [ANY] * len(shape) + unused
        if letter != "R" and tokens.skip("uniform"):
            rules.write(everywhere, place, 1 / shape[-1])
            return
        rules.write(everywhere, place, 0)
        if letter == "T" and len(shape) == 2 and tokens.skip("identity"):
            rules.write_many(*index, np.arange(shape[0]), np.arange(shape[0]), place + 1, 1)
        elif letter == "T" and len(shape) == 1 and tokens.skip("reset"):
            starts = np.flatnonzero(self.start)
            rules.write_many(*index, starts, place + 1, self.start[starts])
        else:
            first, values = tokens.at, tokens.numbers(prod(shape), *bounds)
            cells = np.flatnonzero(values)
            rules.write_many(
                *index, *np.unravel_index(cells, shape), *unused, first + cells, values[cells]
            )


def too_many(entries: int, place: int | None) -> MistakeError:
    return MistakeError(
        f"This needs a table of {entries:,} entries, and the limit is {limits.IMPORTED_ENTRIES:,}. "
        "Use a smaller or sparser model.",
        place,
    )


def _is_number(word: str) -> bool:
    with suppress(ValueError):
        float(word)
        return True
    return False


def _is_count(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 40


def _declare(key: str, words: list[str], place: int) -> Names:
    is_counted = len(words) == 1 and _is_count(words[0])
    count = int(words[0]) if is_counted else len(words)
    most = limits.ACTIONS if key == "actions" else limits.NAMED_THINGS
    if not 1 <= count <= most:
        raise MistakeError(f"There are {count:,} {key}. Declare between 1 and {most:,}.", place)
    listed = [str(i) for i in range(count)] if is_counted else words
    names = Names(key.removesuffix("s"), listed, place)
    for index, word in enumerate(() if is_counted else words):
        if names.index[word] != index:
            raise MistakeError(f"{describe(word)} is listed twice. Rename one.", place + index)
        if not (word[0].isalnum() or word[0] == "_") or not word.isprintable() or "," in word:
            remedy = (
                "Give a count, or names that begin with a letter, with only spaces between them."
            )
            raise MistakeError(f"{describe(word)} cannot be a name. {remedy}", place + index)
    return names
