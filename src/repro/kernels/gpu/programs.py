# mypy: ignore-errors
# ruff: noqa: ANN001, ANN201
"""The Triton kernels. Triton reads annotations itself, so only compile-time sizes carry one.

Maps are channels-last, and a map's channels run piece by piece: piece j of unit u is channel
j * UNITS + u, so that neighbouring threads read neighbouring units. No kernel adds atomically,
so each gives the same bits every time.
"""

import triton
import triton.language as tl
from triton.language import constexpr


@triton.jit
def max_pool_forward(
    z,  # (batch, HEIGHT, WIDTH, PIECES, UNITS)
    bias,  # (UNITS, PIECES), or None
    h,  # (batch, POOLED_HEIGHT, POOLED_WIDTH, UNITS)
    winners,  # like h: (piece * SIZE + row) * SIZE + column of the maximum in its window
    windows,  # batch * POOLED_HEIGHT * POOLED_WIDTH
    HEIGHT: constexpr,
    WIDTH: constexpr,
    POOLED_HEIGHT: constexpr,
    POOLED_WIDTH: constexpr,
    UNITS: constexpr,
    PIECES: constexpr,
    SIZE: constexpr,
    STRIDE: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
):
    """Add the bias, and take the maximum over each unit's pieces and each pooling window."""
    window = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    unit = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    wanted = (window < windows) & (unit < UNITS)
    left = window % POOLED_WIDTH * STRIDE
    top = window // POOLED_WIDTH % POOLED_HEIGHT * STRIDE
    image = window // (POOLED_WIDTH * POOLED_HEIGHT)
    corner = z + ((image * HEIGHT + top) * WIDTH + left) * (PIECES * UNITS) + unit

    best = tl.full((ROWS, COLUMNS), float("-inf"), tl.float32)
    winner = tl.zeros((ROWS, COLUMNS), tl.int32)
    for piece in range(PIECES):
        shift = tl.zeros((1, COLUMNS), tl.float32)
        if bias is not None:
            shift = tl.load(bias + unit * PIECES + piece, unit < UNITS, 0.0).to(tl.float32)
        for row in range(SIZE):
            for column in tl.static_range(SIZE):
                inside = wanted & (top + row < HEIGHT) & (left + column < WIDTH)
                place = corner + ((row * WIDTH + column) * PIECES + piece) * UNITS
                value = tl.load(place, inside, float("-inf")).to(tl.float32) + shift
                wins = (value > best) | (value != value)  # a NaN spreads, as in PyTorch
                best = tl.where(wins, value, best)
                winner = tl.where(wins, (piece * SIZE + row) * SIZE + column, winner)
    tl.store(h + window * UNITS + unit, best, wanted)
    tl.store(winners + window * UNITS + unit, winner.to(tl.uint8), wanted)


@triton.jit
def max_pool_backward(
    grad_h,
    winners,
    grad_z,
    grad_bias,  # (programs along the first axis, UNITS, PIECES): partial sums, or None
    positions,  # batch * HEIGHT * WIDTH
    HEIGHT: constexpr,
    WIDTH: constexpr,
    POOLED_HEIGHT: constexpr,
    POOLED_WIDTH: constexpr,
    UNITS: constexpr,
    PIECES: constexpr,
    SIZE: constexpr,
    STRIDE: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
):
    """Give each value of z the gradients of the windows that it won."""
    position = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    unit = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    piece = tl.program_id(2)
    wanted = (position < positions) & (unit < UNITS)
    x, y = position % WIDTH, position // WIDTH % HEIGHT
    image = position // (WIDTH * HEIGHT)

    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for up in tl.static_range((SIZE + STRIDE - 1) // STRIDE):
        for back in tl.static_range((SIZE + STRIDE - 1) // STRIDE):
            window_y, window_x = y // STRIDE - up, x // STRIDE - back
            row, column = y - window_y * STRIDE, x - window_x * STRIDE
            covers = (window_y >= 0) & (window_y < POOLED_HEIGHT) & (row < SIZE)
            covers = covers & (window_x >= 0) & (window_x < POOLED_WIDTH) & (column < SIZE)
            place = ((image * POOLED_HEIGHT + window_y) * POOLED_WIDTH + window_x) * UNITS + unit
            winner = tl.load(winners + place, wanted & covers, 0).to(tl.int32)
            grad = tl.load(grad_h + place, wanted & covers, 0.0).to(tl.float32)
            total += tl.where(winner == (piece * SIZE + row) * SIZE + column, grad, 0.0)
    tl.store(grad_z + (position * PIECES + piece) * UNITS + unit, total, wanted)
    if grad_bias is not None:
        sums = tl.sum(total, 0)[None, :]
        tl.store(grad_bias + (tl.program_id(0) * UNITS + unit) * PIECES + piece, sums, unit < UNITS)


@triton.jit
def gather_patches(
    x,  # (batch, CHANNELS, HEIGHT, WIDTH)
    patches,  # (batch, OUT_HEIGHT, OUT_WIDTH, CHANNELS, KERNEL, KERNEL)
    positions,  # batch * OUT_HEIGHT * OUT_WIDTH
    CHANNELS: constexpr,
    HEIGHT: constexpr,
    WIDTH: constexpr,
    OUT_HEIGHT: constexpr,
    OUT_WIDTH: constexpr,
    KERNEL: constexpr,
    PADDING: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
):
    """Copy out the patch that each position of a convolution sees (im2col)."""
    position = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    tap = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    wanted = (position < positions) & (tap < CHANNELS * KERNEL * KERNEL)
    column = position % OUT_WIDTH - PADDING + tap % KERNEL
    row = position // OUT_WIDTH % OUT_HEIGHT - PADDING + tap // KERNEL % KERNEL
    plane = position // (OUT_WIDTH * OUT_HEIGHT) * CHANNELS + tap // (KERNEL * KERNEL)
    inside = wanted & (row >= 0) & (row < HEIGHT) & (column >= 0) & (column < WIDTH)
    value = tl.load(x + (plane * HEIGHT + row) * WIDTH + column, inside, 0.0)
    tl.store(patches + position * (CHANNELS * KERNEL * KERNEL) + tap, value, wanted)


@triton.jit
def momentum_update(
    parameter,  # (rows, size)
    velocity,
    grad,
    lr,  # this and the momentum are read from memory, so that a CUDA graph sees them change
    momentum,
    lr_scale,
    max_norm,  # or None
    size,
    COLUMNS: constexpr,
):
    """Update the velocity and the parameter, then apply the max-norm constraint to each row."""
    place = tl.program_id(0) * size + tl.arange(0, COLUMNS)
    wanted = tl.arange(0, COLUMNS) < size
    step = tl.load(momentum) * tl.load(velocity + place, wanted, 0.0)
    step -= tl.load(lr) * lr_scale * tl.load(grad + place, wanted, 0.0)
    row = tl.load(parameter + place, wanted, 0.0) + step
    if max_norm is not None:
        norm = tl.sqrt_rn(tl.sum(row * row, 0))
        row *= tl.where(norm > max_norm, max_norm / norm, 1.0)
    tl.store(velocity + place, step, wanted)
    tl.store(parameter + place, row, wanted)
