"""Rules for the stencil configs. Each is an ordinary function of the window."""

import numpy as np

ROWS = 200
DOWN = np.array([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])


def trailing_sobel(w, index):
    """Sobel as in Spatial's tutorial: the window trails, and two rows at each end are zero."""
    gradient = abs((w * DOWN).sum()) + abs((w * DOWN.T).sum())
    return np.where((index[0] < 2) | (index[0] >= ROWS - 2), 0, gradient)


def heat(w):
    """An explicit step of the heat equation, on seven points."""
    here = w[1, 1, 1]
    around = w[0, 1, 1] + w[2, 1, 1] + w[1, 0, 1] + w[1, 2, 1] + w[1, 1, 0] + w[1, 1, 2]
    return here + 0.1 * (around - 6 * here)
