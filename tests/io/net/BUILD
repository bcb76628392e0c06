load("//tools:defs.bzl", "rondo_compile_failure_test", "rondo_tests")

rondo_tests(
    program = "io_tests",
    deps = ["//tests/io:helpers"],
)

rondo_compile_failure_test(
    name = "misuse_test",
    cases = {
        "FOREIGN_EVENT": "this handle does not emit this event",
        "NO_CLOSE_PHASE": "this call needs a poller, an arena, and the timers, pending, poll and close phases",
    },
)
