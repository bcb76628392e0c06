load("//tools:defs.bzl", "rondo_tests")

rondo_tests(
    program = "async_tests",
    deps = [
        "//:rondo",
        "//tests/support",
        "//tests/support:allocations",
    ],
)
