"""Finds aspects' terms in graph ops, with the patterns that Python uses."""

import tensorflow as tf

from keras_bam.core.terms import PATTERNS, TERM

_LONGEST_TERM = 10_000  # In bytes. RE2 refuses a pattern that is too large.


def find_terms(texts: tf.Tensor, terms: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the start and end of each term in its text. The start is -1 if it is not there."""
    texts, terms = (tf.strings.unicode_transcode(x, "UTF-8", "UTF-8") for x in (texts, terms))
    terms = tf.strings.regex_replace(terms, r"^[\s\pZ]+|[\s\pZ]+$", "")
    terms = tf.where(tf.strings.length(terms) > _LONGEST_TERM, "", terms)
    escaped = tf.strings.regex_replace(terms, "([[:punct:]])", r"\\\1")
    starts = tf.map_fn(_find_term, (texts, escaped), fn_output_signature=tf.int32)
    return starts, starts + tf.strings.length(terms, "UTF8_CHAR")


def _find_term(row: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
    text, term = row
    start = tf.constant(-1)
    for template in reversed(PATTERNS):
        before, _, after = template.partition(TERM)
        pattern = tf.strings.join([before, term, after])
        prefix = tf.strings.regex_replace(text, pattern, r"\1", replace_global=False)
        is_found = (term != "") & (prefix != text)
        start = tf.where(is_found, tf.strings.length(prefix, "UTF8_CHAR"), start)
    return start
