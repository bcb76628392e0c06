load("//tools:defs.bzl", "rondo_library", "rondo_tests")

rondo_library(
    name = "helpers",
    testonly = True,
    hdrs = ["helpers.hpp"],
    visibility = [":__subpackages__"],
    deps = [
        "//:rondo",
        "//tests/support",
        "//tests/support:faults",
    ],
)

rondo_tests(
    program = "io_tests",
    deps = [
        ":helpers",
        "//tests/support:pollers",
    ],
)
