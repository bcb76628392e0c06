load("//tools:defs.bzl", "rondo_compile_failure_test", "rondo_library", "rondo_tests")

rondo_library(
    name = "helpers",
    testonly = True,
    hdrs = ["helpers.hpp"],
    deps = [
        "//:rondo",
        "//tests/support",
    ],
)

rondo_tests(
    program = "async_tests",
    deps = [
        ":helpers",
        "//tests/support:allocations",
    ],
)

rondo_compile_failure_test(
    name = "misuse_test",
    cases = {
        "FOREIGN_AWAITABLE": "a coroutine awaits a promise",
        "NESTED_PROMISE": "not a reference or another promise",
        "NO_LOOP": "a coroutine needs a loop",
        "REFERENCE_VALUE": "not a reference or another promise",
    },
)
