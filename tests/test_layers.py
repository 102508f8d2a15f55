"""Each layer against the paper's equations, worked here in NumPy one text at a time."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import expit, softmax

from keras_bam.bam.context import GatedContext
from keras_bam.layers import (
    NTMEncoder,
    SentimentPriorAttention,
    SyntaxBlockPooling,
    TopicWordAttention,
    WeightedBertEmbeddings,
)

IDS = np.array([[3, 1, 3, 7, 0], [2, 0, 0, 0, 0], [0, 0, 0, 0, 0]], np.int32)
WORDS, TOPICS = 9, 4


def random(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def scramble(layer):
    """Leaves no weight at zero, where it could not show a wrong equation."""
    for seed, weight in enumerate(layer.trainable_weights):
        weight.assign(random(*weight.shape, seed=seed) / 2)


def close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.array(actual), expected, atol=tolerance, rtol=tolerance)


def dense(layer, x):
    return x @ layer.kernel.numpy() + layer.bias.numpy()


def relu(x):
    return np.maximum(x, 0)


def topic_model(**options):
    layer = NTMEncoder(WORDS, TOPICS, topic_size=3, hidden_size=5, **options)
    layer(IDS)
    scramble(layer)
    return layer


def posterior(layer):
    bags = np.array([np.bincount(row[row > 0], minlength=WORDS) for row in IDS])
    hidden = relu(bags @ layer.bag_kernel.numpy() + layer.bag_bias.numpy())
    return bags, dense(layer.mean, hidden), dense(layer.log_variance, hidden)


def test_topic_model_follows_equations_1_and_3():
    layer = topic_model()
    _, z, _ = posterior(layer)
    first, second, third = layer.mixing

    mixture, vectors = layer(IDS)

    close(mixture, softmax(dense(third, relu(dense(second, relu(dense(first, z))))), axis=1))
    close(vectors, relu(dense(layer.topic_projection, layer.topic_words.numpy())))
    assert not layer.losses


def test_a_mixture_s_topic_vectors_come_from_its_distributions_over_words():
    layer = topic_model(decoder="mixture")
    distributions = softmax(layer.topic_words.numpy(), axis=1)
    close(layer(IDS)[1], relu(dense(layer.topic_projection, distributions)))


@pytest.mark.parametrize("decoder", ["sigmoid", "mixture"])
def test_topic_model_loss_follows_equations_2_and_13(decoder):
    layer = topic_model(decoder=decoder, mixing_layers=0, kl_weight=0.3, seed=5)
    bags, mean, log_variance = posterior(layer)
    noise = np.array(keras.random.normal(mean.shape, seed=keras.random.SeedGenerator(5)))
    theta = softmax(mean + np.sqrt(np.exp(log_variance)) * noise, axis=1)
    if decoder == "sigmoid":
        chances = expit(theta @ layer.topic_words.numpy() + layer.word_bias.numpy())
        likelihood = np.log(np.where(bags > 0, chances, 1 - chances))[:, 1:].sum(axis=1)
    else:
        likelihood = (bags * np.log(theta @ softmax(layer.topic_words.numpy(), axis=1))).sum(axis=1)
    divergence = -0.5 * (1 + log_variance - mean**2 - np.exp(log_variance)).sum(axis=1)

    mixture, _ = layer(IDS, training=True)

    close(mixture, theta)
    close(layer.losses, [np.mean(0.3 * divergence - likelihood)], 1e-4)


def test_topic_model_leaves_masked_words_out_of_the_bag():
    layer = topic_model()
    close(layer(IDS, mask=IDS != 3)[0], np.array(layer(np.where(IDS == 3, 0, IDS))[0]))


def test_topic_model_follows_the_topics_that_it_starts_from():
    layer = topic_model(decoder="mixture", mixing_layers=0)
    layer.bag_bias.assign(np.zeros(5))
    layer.mean.bias.assign(np.zeros(TOPICS))
    layer.start_from(np.pad(np.repeat(np.eye(TOPICS), 2, axis=1), [(0, 0), (1, 0)]))

    mixture, _ = layer(np.array([[1, 2], [3, 4], [5, 6], [7, 8]]))

    assert np.array(mixture).argmax(axis=1).tolist() == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="mixture"):
        topic_model().start_from(np.ones((TOPICS, WORDS)))


@pytest.mark.parametrize("detach", [False, True])
def test_detaching_keeps_later_gradients_from_the_topics(detach):

    layer = topic_model(detach=detach)
    with tf.GradientTape() as tape:
        total = sum(tf.reduce_sum(output**2) for output in layer(IDS, training=True))
    *inner, projection = tape.gradient(
        total, [layer.bag_kernel, layer.topic_words, layer.topic_projection.kernel]
    )
    assert [gradient is None for gradient in inner] == [detach, detach]
    assert projection is not None


@pytest.mark.parametrize("scale", [1, TOPICS])
def test_topic_word_attention_follows_equations_4_to_8(scale):
    words, theta, topics = random(2, 5, 6), softmax(random(2, TOPICS), axis=1), random(TOPICS, 3)
    layer = TopicWordAttention(scale)
    layer(words, theta, topics)
    scramble(layer)

    states, attention = layer(words, theta, topics)

    for text, place in np.ndindex(2, 5):
        u = words[text, place]
        match = [dense(layer, u) @ topic for topic in topics]
        alpha = np.exp(match * theta[text] * scale) / np.exp(match * theta[text] * scale).sum()
        close(attention[text, place], alpha)
        close(states[text, place], [*u, *sum(a * t for a, t in zip(alpha, topics, strict=True))])


@pytest.mark.parametrize("masked", [False, True])
def test_sentiment_prior_attention_follows_equations_9_to_11(masked):
    states, mask = random(3, 5, 6), (IDS > 0) | (not masked)
    layer = SentimentPriorAttention(7)
    layer(states)
    scramble(layer)

    pooled, attention = layer(states, mask=mask if masked else None)

    for text, kept in enumerate(mask):
        scores = np.exp(np.tanh(dense(layer, states[text, kept])) @ layer.prior.numpy()[:, 0])
        beta = scores / scores.sum()
        close(np.array(attention[text])[kept], beta)
        close(np.array(attention[text])[~kept], 0)
        close(pooled[text], beta @ states[text, kept])


@pytest.mark.parametrize("learn", [False, True])
def test_weighted_embeddings_follow_equation_1(learn):
    layer, segments = (
        WeightedBertEmbeddings(WORDS, 6, 7, mixture=(13, 4, 3), learn_mixture=learn),
        IDS % 2,
    )
    layer(IDS)
    close(layer.mixture, [0.65, 0.2, 0.15])
    scramble(layer)
    alpha, beta, gamma = softmax(layer.logits.numpy()) if learn else (0.65, 0.2, 0.15)

    vectors = layer(IDS, segments)

    assert (layer.logits.trainable, round(alpha + beta + gamma, 5)) == (learn, 1)
    for text, place in np.ndindex(*IDS.shape):
        e = alpha * layer.token_table.numpy()[IDS[text, place]]
        e += beta * layer.segment_table.numpy()[segments[text, place]]
        e += gamma * layer.position_table.numpy()[place]
        close(
            vectors[text, place],
            (e - e.mean()) / e.std() * layer.norm.gamma.numpy() + layer.norm.beta.numpy(),
        )


def test_syntax_block_pooling_follows_equations_7_to_10():
    states, blocks, mask = random(3, 5, 6), np.array([[1, 2, 1, 4, 1]] * 3), IDS > 0
    layer = SyntaxBlockPooling(max_distance=4)
    layer(states, blocks, IDS)
    close(layer.distance_bias, [0, -1, -2, -3, -4])
    scramble(layer)

    pooled, attention = layer(states, blocks, IDS, mask=mask)

    scores = states @ layer.kernel.numpy()[:, 0] + layer.distance_bias.numpy()[np.minimum(IDS, 4)]
    close(np.array(attention)[~mask], 0)
    for text, block in np.ndindex(3, 4):
        members = (blocks[text] == block + 1) & mask[text]
        weights = np.exp(scores[text, members]) / np.exp(scores[text, members]).sum()
        close(np.array(attention[text])[members], weights)
        close(pooled.numpy()[text, 6 * block : 6 * block + 6], weights @ states[text, members])


def own_model(dtype=None):
    ids = keras.Input((None,), dtype="int32")
    words = keras.layers.Embedding(WORDS, 6, mask_zero=True, dtype=dtype)(ids)
    topics = NTMEncoder(WORDS, TOPICS, 3, 5, 1, "mixture", 0.5, True, 1, dtype=dtype)(ids)
    states, _ = TopicWordAttention(2.0, dtype=dtype)(words, *topics)
    pooled, _ = SentimentPriorAttention(7, dtype=dtype)(states)
    vectors = WeightedBertEmbeddings(WORDS, 4, 30, 2, (3, 2, 1), True, 1e-5, dtype=dtype)(ids)
    blocks, _ = SyntaxBlockPooling(3, 5, 0.5, dtype=dtype)(vectors, ids % 4, ids)
    both = keras.layers.Concatenate()([pooled, blocks])
    return keras.Model(ids, keras.layers.Dense(2, "softmax")(both))


def test_an_embedding_s_mask_reaches_the_last_layer():
    model = own_model()
    close(model(np.pad(IDS, [(0, 0), (0, 20)])), np.array(model(IDS)))


@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
def test_the_layers_train_and_save_in_a_model_of_one_s_own(tmp_path, dtype):
    keras.utils.set_random_seed(0)
    model = own_model(dtype)
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    model.fit(IDS, np.array([0, 1, 1]), epochs=20, verbose=0)
    model.save(tmp_path / "own.keras")

    again = keras.saving.load_model(tmp_path / "own.keras", safe_mode=True)

    assert np.array(model(IDS)).argmax(axis=1).tolist() == [0, 1, 1]
    close(again(IDS), np.array(model(IDS)))
    assert [x.get_config() for x in again.layers] == [x.get_config() for x in model.layers]


def test_the_loss_is_the_sum_of_equation_12():
    model, labels = own_model(), np.array([0, 1, 1])
    model.compile(loss="sparse_categorical_crossentropy")
    probabilities = model(IDS, training=True)
    (topic_loss,) = model.losses
    cross_entropy = -np.log(np.array(probabilities)[np.arange(3), labels]).mean()  # Equation 14.
    close(model.compute_loss(IDS, labels, probabilities), np.array(topic_loss) + cross_entropy)


def test_gated_context_follows_its_equation_and_ignores_padding():
    rng, layer = np.random.default_rng(0), GatedContext(width=4, blocks=2)
    words = rng.normal(size=(5, 3)).astype(np.float32)
    padded = np.vstack([words, rng.normal(size=(2, 3))]).astype(np.float32)[np.newaxis]

    found = np.array(layer(padded, np.float32([[[1]] * 5 + [[0]] * 2])))[0]

    x = np.array(layer.projection(words))
    for dilation, value, gate in zip((1, 2), layer.values, layer.gates, strict=True):
        wide = np.pad(x, [(dilation, dilation), (0, 0)])
        window = np.hstack([wide[:5], x, wide[-5:]])
        x = x + np.array(value(window)) * np.tanh(gate(window))
    np.testing.assert_allclose(found, np.vstack([x, np.zeros((2, 4))]), atol=1e-5)
