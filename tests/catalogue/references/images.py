"""Windows and resampling."""

import torch
from torch.nn import functional

from tests.catalogue.references.tensors import calls, every, normal

IMAGES, VOLUMES = normal(2, 3, 11, 21), normal(2, 3, 5, 7, 20)
WINDOWS = {
    "kernel_size": [(3, 4)],
    "stride": [(1, 1), (3, 4)],
    "pads": [(0,) * 4, (1, 1, 2, 2)],
    "ceil_mode": [False, True],
}


def max_pool(x, pads, data_format, **attrs):
    axis = data_format.index("C")
    return functional.max_pool2d(x.movedim(axis, 1), padding=pads[::2], **attrs).movedim(1, axis)


def dilation(x, filter, strides, rates, padding_mode):
    """As the greatest of the shifted images."""
    steps, gaps, widths = strides[1:3], rates[1:3], []
    if padding_mode == "SAME":
        for size, taps, step, gap in zip(x.shape[1:3], filter.shape, steps, gaps, strict=False):
            total = max((-(-size // step) - 1) * step + (taps - 1) * gap + 1 - size, 0)
            widths = [total // 2, total - total // 2, *widths]
    x = functional.pad(x, [0, 0, *widths], value=-torch.inf)
    shifted = [
        x[:, i * gaps[0] :: steps[0], j * gaps[1] :: steps[1]] + filter[i, j]
        for i in range(filter.shape[0])
        for j in range(filter.shape[1])
    ]
    height, width = shifted[-1].shape[1:3]
    return torch.stack([each[:, :height, :width] for each in shifted]).amax(0)


REFERENCES = {
    "max_pool": (max_pool, calls((IMAGES,), every(**WINDOWS, data_format=["NCHW", "NHWC"]))),
    "avg_pool": (
        lambda x, pads, **attrs: functional.avg_pool2d(x, padding=pads[::2], **attrs),
        calls((IMAGES,), every(**WINDOWS, count_include_pad=[True, False])),
    ),
    "adaptive_avg_pool3_d": (
        functional.adaptive_avg_pool3d,
        calls((VOLUMES,), every(output_size=[(1, 1, 1), (5, 3, 10), (3, 16, 7), (10, 4, 19)])),
    ),
    "depthwise_conv2_d": (
        lambda x, weight, bias, **attrs: functional.conv2d(x, weight[:, None], bias, groups=len(bias), **attrs),
        calls(
            (IMAGES, normal(3, 3, 4), normal(3)),
            every(stride=[(1, 1), (3, 2)], padding=[(0, 0), (1, 4)], dilation=[(1, 1), (2, 3)]),
        ),
    ),
    "dilation2_d": (
        dilation,
        calls(
            (normal(2, 11, 12, 20), normal(3, 2, 20)),
            every(
                strides=[(1, 1, 1, 1), (1, 3, 2, 1)], rates=[(1, 1, 1, 1), (1, 2, 3, 1)], padding_mode=["SAME", "VALID"]
            ),
        ),
    ),
    "resize_bilinear": (
        lambda x, output_size, align_corners: functional.interpolate(x, output_size, None, "bilinear", align_corners),
        calls((IMAGES,), every(output_size=[(1, 1), (5, 50), (22, 8)], align_corners=[False, True])),
    ),
    "grid_sampler3_d": (
        lambda x, grid, interpolation_mode, **attrs: functional.grid_sample(x, grid, interpolation_mode, **attrs),
        [
            each
            for x in (VOLUMES, normal(2, 3, 1, 2, 4))
            for each in calls(
                (x, normal(2, 3, 4, 9, 3)),
                every(
                    interpolation_mode=["bilinear", "nearest"],
                    padding_mode=["zeros", "border", "reflection"],
                    align_corners=[False, True],
                ),
            )
        ],
    ),
}
