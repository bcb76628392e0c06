load("//tools:defs.bzl", "rondo_library", "rondo_test")

rondo_library(
    name = "helpers",
    testonly = True,
    hdrs = ["helpers.hpp"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/support:pollers"],
)

[
    rondo_test(
        name = name,
        deps = [":helpers"],
    )
    for name in [
        "stream_coroutine_test",
        "stream_test",
    ]
]

rondo_test(
    name = "serial_index_test",
    deps = [
        "//:rondo",
        "//tests/support",
    ],
)
