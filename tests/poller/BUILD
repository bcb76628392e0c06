load("//tools:defs.bzl", "rondo_tests")

rondo_tests(
    program = "io_tests",
    deps = [
        "//examples/host:embedding",
        "//tests/support:pollers",
    ],
)
