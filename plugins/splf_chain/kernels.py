"""Viterbi, forward-backward and Φ, compiled.

``weights`` has a row for each attribute and a column for each tag. ``moves[j, k]`` scores tag k after tag j, and its
last index is a sentence's edge. ``allowed`` has a row for each token. A path is an array of tag numbers.
"""

import numpy as np

from spl_framework import AnyArray, BoolArray, FloatArray, IntArray, compiled
from splf_chain.features import Tokens


@compiled
def best_paths(
    tokens: Tokens, rows: IntArray, weights: FloatArray, moves: FloatArray, size: int
) -> tuple[AnyArray, FloatArray]:
    """The rows' best paths, end to end, and their scores."""
    paths, scores, done = np.empty(size, np.int16), np.empty(len(rows)), 0
    for place, row in enumerate(rows):
        lattice = _emissions(tokens, row, weights)
        scores[place] = _viterbi(lattice, moves, paths[done : done + len(lattice)])
        done += len(lattice)
    return paths, scores


@compiled
def scan_paths(
    tokens: Tokens, rows: IntArray, weights: FloatArray, moves: FloatArray, allowed: BoolArray, size: int
) -> tuple[AnyArray, FloatArray, AnyArray, FloatArray, FloatArray]:
    """The best allowed paths and their scores, then the rivals, their scores and their losses."""
    truths, rivals, done = np.empty(size, np.int16), np.empty(size, np.int16), 0
    truth_scores, rival_scores, losses = np.empty(len(rows)), np.empty(len(rows)), np.zeros(len(rows))
    for place, row in enumerate(rows):
        lattice = _emissions(tokens, row, weights)
        length, n_tags = lattice.shape
        held, mask = np.empty_like(lattice), allowed[tokens.bounds[row] :]
        for t in range(length):
            for k in range(n_tags):
                held[t, k] = lattice[t, k] if mask[t, k] else -np.inf
                lattice[t, k] += 0.0 if mask[t, k] else 1.0
        truth_scores[place] = _viterbi(held, moves, truths[done : done + length])
        augmented = _viterbi(lattice, moves, rivals[done : done + length])
        for t in range(length):
            losses[place] += not mask[t, rivals[done + t]]
        rival_scores[place] = augmented - losses[place]
        done += length
    return truths, truth_scores, rivals, rival_scores, losses


@compiled
def _emissions(tokens: Tokens, row: int, weights: FloatArray) -> FloatArray:
    bounds, starts, attributes, values = tokens
    first, n_tags = bounds[row], weights.shape[1]
    lattice = np.zeros((bounds[row + 1] - first, n_tags))
    for t in range(len(lattice)):
        for entry in range(starts[first + t], starts[first + t + 1]):
            attribute, value = np.uint64(attributes[entry]), values[entry]
            for k in range(n_tags):
                lattice[t, k] += value * weights[attribute, k]
    return lattice


@compiled
def _viterbi(lattice: FloatArray, moves: FloatArray, path: AnyArray) -> float:
    """Fill in the best path and give its score. The lattice is overwritten.

    The forward sweep keeps no back-pointers, so that it vectorises, and skips the tags that are ruled out.
    """
    length, n_tags = lattice.shape
    best = moves[n_tags, :n_tags].copy()
    for t in range(length):
        for k in range(n_tags):
            lattice[t, k] += best[k]
            best[k] = -np.inf
        for j in range(n_tags):
            score = lattice[t, j]
            if score > -np.inf:
                for k in range(n_tags):
                    reached = score + moves[j, k]
                    best[k] = reached if reached > best[k] else best[k]
    after, total = n_tags, 0.0
    for t in range(length - 1, -1, -1):
        tag, top = 0, -np.inf
        for j in range(n_tags):
            if lattice[t, j] + moves[j, after] > top:
                tag, top = j, lattice[t, j] + moves[j, after]
        if t == length - 1:
            total = top
        path[t] = after = tag
    return total


@compiled
def sparse_features(
    tokens: Tokens, rows: IntArray, paths: AnyArray, anchors: AnyArray, n_attributes: int, n_tags: int
) -> tuple[AnyArray, AnyArray, IntArray]:
    """Φ(path) − Φ(anchor) as CSR arrays, without what they share; or Φ(path), if ``anchors`` is empty."""
    bounds, starts, attributes, values = tokens
    sides, room, done = 2 if len(anchors) else 1, 0, 0
    for row in rows:
        room += 1
        for t in range(bounds[row], bounds[row + 1]):
            if sides == 1 or paths[done] != anchors[done]:
                room += starts[t + 1] - starts[t] + sides
            done += 1
    data, columns = np.empty(sides * room, np.float32), np.empty(sides * room, np.int32)
    ends, filled, done = np.zeros(len(rows) + 1, np.int64), 0, 0
    for place, row in enumerate(rows):
        first, length = bounds[row], bounds[row + 1] - bounds[row]
        for side in range(sides):
            path, sign = (anchors, -1) if side else (paths, 1)
            before, differed = n_tags, False
            for t in range(length + 1):
                tag = path[done + t] if t < length else n_tags
                differs = t < length and (sides == 1 or paths[done + t] != anchors[done + t])
                if differs:
                    for entry in range(starts[first + t], starts[first + t + 1]):
                        data[filled], columns[filled] = sign * values[entry], attributes[entry] * n_tags + tag
                        filled += 1
                if differs or differed:
                    data[filled], columns[filled] = sign, n_attributes * n_tags + before * (n_tags + 1) + tag
                    filled += 1
                before, differed = tag, differs
        done += length
        ends[place + 1] = filled
    return data[:filled], columns[:filled], ends


@compiled
def sum_paths(
    tokens: Tokens,
    rows: IntArray,
    weights: FloatArray,
    moves: FloatArray,
    allowed: BoolArray,
    shares: FloatArray,
    expected_weights: FloatArray,
    expected_moves: FloatArray,
) -> FloatArray:
    """Each row's log Σ exp(score) over the allowed paths, or over all if ``allowed`` is empty.

    Unless ``shares`` is empty, each row's expected Φ times its share is added to the last two arguments.
    """
    bounds, starts, attributes, values = tokens
    log_sums, factors, pairs = np.empty(len(rows)), _factors(moves), np.zeros_like(moves)
    for place, row in enumerate(rows):
        lattice, first = _emissions(tokens, row, weights), bounds[row]
        share = shares[place] if len(shares) else 0.0
        log_sums[place] = _forward_backward(lattice, allowed[first:], factors, share, pairs)
        log_sums[place] += (len(lattice) + 1) * moves.max() if len(lattice) else 0.0
        for t in range(len(lattice) if share else 0):
            for entry in range(starts[first + t], starts[first + t + 1]):
                attribute, value = np.uint64(attributes[entry]), share * values[entry]
                for k in range(weights.shape[1]):
                    expected_weights[attribute, k] += value * lattice[t, k]
    expected_moves += pairs * factors
    return log_sums


@compiled
def token_probabilities(tokens: Tokens, row: int, weights: FloatArray, moves: FloatArray) -> FloatArray:
    lattice = _emissions(tokens, row, weights)
    _forward_backward(lattice, np.empty((0, 0), np.bool_), _factors(moves), 1.0, np.zeros_like(moves))
    return lattice


@compiled
def _factors(moves: FloatArray) -> FloatArray:
    """exp(moves), scaled to at most 1. The floor keeps a very unlikely move apart from a barred one."""
    return np.where(moves > -np.inf, np.exp(np.maximum(moves - moves.max(), -300.0)), 0.0)


@compiled
def _forward_backward(
    lattice: FloatArray, mask: BoolArray, factors: FloatArray, share: float, pairs: FloatArray
) -> float:
    """Give the log of the paths' sum, by rescaling at each token.

    Unless ``share`` is 0, the lattice becomes each tag's probability, and ``pairs × factors`` grows by ``share``
    times the expected count of each move.
    """
    length, n_tags = lattice.shape
    if not length:
        return 0.0
    # Row t + 1 is token t's, and row 0 is the sentence's start.
    forward, scales = np.zeros((length + 1, n_tags + 1)), np.empty(length)
    forward[0, n_tags], log_sum, closing = 1.0, 0.0, 0.0
    for t in range(length):
        here = forward[t + 1]
        for j in range(n_tags + 1):
            mass = forward[t, j]
            for k in range(n_tags if mass else 0):
                here[k] += mass * factors[j, k]
        top, total = -np.inf, 0.0
        for k in range(n_tags):
            if here[k] == 0 or (len(mask) and not mask[t, k]):
                lattice[t, k] = -np.inf
            top = max(top, lattice[t, k])
        for k in range(n_tags):
            lattice[t, k] = np.exp(max(lattice[t, k] - top, -300.0)) if lattice[t, k] > -np.inf else 0.0
            here[k] *= lattice[t, k]
            total += here[k]
        for k in range(n_tags):
            here[k] /= total
        scales[t] = total
        log_sum += top + np.log(total)
    for j in range(n_tags):
        closing += forward[length, j] * factors[j, n_tags]
    backward, ahead = np.empty(n_tags + 1), np.empty(n_tags)
    for j in range(n_tags):
        backward[j] = factors[j, n_tags] / closing
        pairs[j, n_tags] += share * forward[length, j] / closing
    for t in range(length - 1 if share else -1, -1, -1):
        for k in range(n_tags):
            ahead[k] = lattice[t, k] * backward[k] / scales[t]
            lattice[t, k] = forward[t + 1, k] * backward[k]
        for j in range(n_tags + 1):
            mass, total = share * forward[t, j], 0.0
            for k in range(n_tags if mass else 0):
                total += factors[j, k] * ahead[k]
                pairs[j, k] += mass * ahead[k]
            backward[j] = total
    return log_sum + np.log(closing)


@compiled
def descend(
    tokens: Tokens,
    order: IntArray,
    allowed: BoolArray,
    barred: FloatArray,
    weights: FloatArray,
    moves: FloatArray,
    rate: float,
) -> None:
    """Raise the likelihood of the known tags by a step of AdaGrad for each sentence in ``order``."""
    bounds, starts, attributes, values = tokens
    n_tags, squares, move_squares = weights.shape[1], np.full(len(weights), 0.1), np.full(moves.shape, 1.0)
    for row in order:
        free, first, pairs = _emissions(tokens, row, weights), bounds[row], np.zeros_like(moves)
        held, factors = free.copy(), _factors(moves + barred)
        if not np.isfinite(_forward_backward(held, allowed[first:], factors, 1.0, pairs)):
            continue
        _forward_backward(free, allowed[:0], factors, -1.0, pairs)
        pairs *= factors
        move_squares += pairs * pairs
        moves += rate * pairs / np.sqrt(move_squares)
        held -= free
        for t in range(len(held)):
            square = 0.0
            for k in range(n_tags):
                square += held[t, k] ** 2
            for entry in range(starts[first + t], starts[first + t + 1] if square > 1e-5 else 0):
                attribute, value = np.uint64(attributes[entry]), values[entry]
                squares[attribute] += square * value**2
                step = rate * value / np.sqrt(squares[attribute])
                for k in range(n_tags):
                    weights[attribute, k] += step * held[t, k]
