"""WordLevel and WordPiece: a word is built from vocabulary tokens, or is one unknown token."""

from tokspec.reference.models.base import Model, ModelToken, assign_offsets, count_utf8_bytes
from tokspec.tokenizer import components as c


class WordLevel(Model):
    def __init__(self, options: c.WordLevel) -> None:
        super().__init__(options.vocab)
        self.options = options

    def tokenize(self, word: str) -> list[ModelToken]:
        """Return `word` as one token, or the unknown token if it is not in the vocabulary."""
        if word in self.vocab:
            return [ModelToken(self.vocab[word], word, 0, count_utf8_bytes(word))]
        return _tokenize_as_unknown(self, self.options.unk_token, word)


class WordPiece(Model):
    def __init__(self, options: c.WordPiece) -> None:
        super().__init__(options.vocab)
        self.options = options

    def tokenize(self, word: str) -> list[ModelToken]:
        """Tokenize `word` by greedy longest match, without backtracking."""
        if len(word) > self.options.max_input_chars_per_word:
            return _tokenize_as_unknown(self, self.options.unk_token, word)
        tokens = []
        start = 0
        while start < len(word):
            prefix = self.options.continuing_subword_prefix if start else ""
            ends = self.lexicon.find_match_ends(word, start, prefix)
            if not ends:
                return _tokenize_as_unknown(self, self.options.unk_token, word)
            part = word[start : ends[-1]]
            tokens.append((self.vocab[prefix + part], prefix + part, count_utf8_bytes(part)))
            start = ends[-1]
        return list(assign_offsets(tokens))


def _tokenize_as_unknown(model: Model, unk_token: str, word: str) -> list[ModelToken]:
    return [ModelToken(model.get_unk_id(unk_token), unk_token, 0, count_utf8_bytes(word))]
