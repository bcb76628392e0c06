load("//tools:defs.bzl", "rondo_test_program")

rondo_test_program(
    name = "core_tests",
    packages = [
        "base",
        "core",
        "events",
        "inspect",
    ],
)

rondo_test_program(
    name = "async_tests",
    packages = [
        "async",
        "threads",
    ],
)

rondo_test_program(
    name = "io_tests",
    packages = [
        "io",
        "io/fs",
        "io/fs/posix",
        "io/net",
        "poller",
    ],
)

rondo_test_program(
    name = "process_tests",
    packages = [
        "http",
        "process",
    ],
)
