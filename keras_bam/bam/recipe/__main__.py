"""Rebuilds the ready-made model from folders of corpora."""

import argparse
from pathlib import Path

from keras_bam.bam.recipe import build, corpora, public, training_set, word_vectors


def main() -> None:
    """Runs every step of the recipe, and saves the model."""
    parser = argparse.ArgumentParser("python -m keras_bam.bam.recipe", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="of files such as en-shops.jsonl.gz")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="M.keras")
    options = parser.parse_args()

    recipe, benchmarks = training_set.Recipe(), public.benchmark_texts()
    examples = [example for folder in options.folders for example in corpora.read_corpora(folder)]
    examples += public.shopping_examples()
    real, validation = build.split(training_set.select(examples, benchmarks, recipe), recipe.seed)
    vocabulary = training_set.build_vocabulary(real)
    vectors = word_vectors.reduce_vectors(
        word_vectors.encode_words(vocabulary), build.OPTIONS.embedding_size
    )
    data = training_set.build_training_set(real, benchmarks, recipe)
    build.train(data, validation, vocabulary, vectors, build.Training()).save(options.output)


if __name__ == "__main__":
    main()
