"""Rebuilds the theme model and its word vectors from folders of corpora."""

import argparse
from pathlib import Path

import numpy as np

from keras_bam.bam.recipe import corpora, public, training_set, word_vectors
from keras_bam.bam.recipe.themes import build, labelling
from keras_bam.runtime.ready_made import THEME_MODEL, WORD_VECTORS, open_ready_made


def main() -> None:
    """Runs every step of the recipe, and saves both files."""
    parser = argparse.ArgumentParser("python -m keras_bam.bam.recipe.themes", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of files such as en-shops.jsonl.gz")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()

    recipe, sentiment = training_set.Recipe(), open_ready_made()
    examples = [example for folder in options.folders for example in corpora.read_corpora(folder)]
    examples += public.shopping_examples()
    reviews = training_set.select(examples, public.benchmark_texts(), recipe)
    clauses = labelling.split_into_clauses(reviews)
    labelled = labelling.label_clauses(clauses, sentiment, recipe.seed)
    embeddings = word_vectors.encode_words(sentiment.vocabulary)
    build.train(labelled, sentiment.vocabulary, embeddings).save(options.output / THEME_MODEL)
    tables = build.word_tables(sentiment.tokenizer, embeddings, clauses)
    np.savez_compressed(options.output / WORD_VECTORS, allow_pickle=False, **tables)


if __name__ == "__main__":
    main()
