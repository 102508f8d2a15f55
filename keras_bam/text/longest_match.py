"""BAM's tokenizer in plain Python. A property test holds it equal to the graph's."""

from typing import Any


class Tokenizer:
    """Folds a text, and takes the longest known token at each place."""

    padding: Any = 0

    def __init__(self, tables: dict[str, Any]) -> None:
        self.letters = {*tables["letters"], "'"}  # In a token, ' stands for the rest of a word.
        self.folded = {token: token for token in tables["tokens"] if len(token) == 1}
        self.folded |= {old: new for new, olds in tables["variants"].items() for old in olds}
        self.folded |= dict.fromkeys(tables["dropped"], "")
        self.tree: dict[str, Any] = {}  # A branch for each next character, and "id".
        for number, token in enumerate(tables["tokens"]):
            node = self.tree
            for character in self.marked(token):
                node = node.setdefault(character, {})
            node["id"] = number

    def read(self, line: str) -> dict[str, Any]:
        """Returns the inputs on a line: here, just the text."""
        return {"text": line}

    def marked(self, text: str) -> list[str]:
        """Drops the spaces, and marks each letter that begins or ends a word: <n o t>."""
        in_word = [False, *(character in self.letters for character in text), False]
        return [
            "<" * (inside > before) + character + ">" * (inside > after)
            for character, before, inside, after in zip(
                text, in_word, in_word[1:], in_word[2:], strict=False
            )
            if character not in " '"
        ]

    def __call__(self, text: str) -> list[Any]:
        """Returns the ids. An unknown character is a space, and an unmatched letter is skipped."""
        characters = self.marked("".join([self.folded.get(character, " ") for character in text]))
        ids, start = [], 0
        while start < len(characters):
            node, place, found, start = self.tree, start, None, start + 1
            while place < len(characters) and characters[place] in node:
                node, place = node[characters[place]], place + 1
                if "id" in node:
                    found, start = node["id"], place
            if found:
                ids.append(found)
        return ids
