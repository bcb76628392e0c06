load("//tools:defs.bzl", "rondo_library", "rondo_tests")

rondo_library(
    name = "helpers",
    testonly = True,
    hdrs = ["helpers.hpp"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/support:pollers"],
)

rondo_tests(
    program = "io_tests",
    deps = [":helpers"],
)
