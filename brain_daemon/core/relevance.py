"""Is a passage worth putting before an assistant unasked? A search always has a best hit."""

from brain_daemon.core.words import stems

# Cosines under the built-in embedder, and how many of the prompt's words each needs beside it.
_ENOUGH = ((0.55, 1), (0.42, 2), (0.33, 3))
_FEWEST_WORDS = 2
_SHARE_WITHOUT_A_MODEL = 0.6
# Past this many words, a prompt shares a few with anything.
_LONG_PROMPT = 20


def is_worth_a_search(prompt: str) -> bool:
    return len(set(stems(prompt))) >= _FEWEST_WORDS


def is_relevant(prompt: str, passage: str, cosine: float | None) -> bool:
    asked = set(stems(prompt))
    shared = len(asked & set(stems(passage)))
    if cosine is None:
        return shared >= max(_FEWEST_WORDS, _SHARE_WITHOUT_A_MODEL * min(len(asked), _LONG_PROMPT))
    shared -= len(asked) // _LONG_PROMPT
    return any(cosine >= least and max(shared, 0) >= words for least, words in _ENOUGH)
