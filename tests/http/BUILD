load("//tools:defs.bzl", "rondo_tests")

rondo_tests(
    hdrs = [
        "raw_client.hpp",
        "site.hpp",
    ],
    program = "process_tests",
    deps = ["//tests/support:pollers"],
)
