load("//tools:defs.bzl", "rondo_tests")

rondo_tests(
    program = "io_tests",
    deps = ["//tests/io/fs:helpers"],
)
