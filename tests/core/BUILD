load("//tools:defs.bzl", "rondo_compile_failure_test", "rondo_tests")

rondo_tests(
    program = "core_tests",
    deps = [
        "//:rondo",
        "//tests/support",
        "//tests/support:allocations",
    ],
)

rondo_compile_failure_test(
    name = "misuse_test",
    cases = {
        "BOTH_KINDS_OF_PHASE": "run(loop) or a queue of callbacks, not both",
        "EMPTY_POOL": "thread_pool<N> takes 1 to 1024 threads",
        "FOREIGN_DEADLINE": "this deadline is on another clock",
        "HOOK_WITHOUT_LOOP": "take the loop, as auto&",
        "INCOMPLETE_POLICY": "derive it from default_policy",
        "LARGE_CALLBACK": "this callback is too large",
        "LARGE_LISTENER": "this callback is too large",
        "LARGE_POST": "this callback is too large",
        "MISSING_ARENA": "this call needs an arena",
        "MISSING_PHASE": "needs a phase that is not in the policy",
        "MISSING_POOL": "this call needs a pool",
        "MISSING_PUSH": "this phase has no push",
        "NOT_A_PHASE": "a phase needs run(loop)",
        "TWO_POOLS": "for the same part of the loop",
        "UNCHECKED_REFUSAL": "nodiscard",
        "UNKNOWN_EVENT": "this event is not in the emitter",
        "UNKNOWN_OPTION": "no part of this loop takes one of these options",
        "WRONG_CLOCK": "`clock` must have now()",
        "WRONG_LIFETIME": "`lifetime` must be",
        "WRONG_NEXT_DUE": "next_due returns a std::chrono duration",
        "WRONG_OBSERVER": "`observer` must derive from no_observer",
        "WRONG_PHASES": "`phases` must be a phase_list",
        "WRONG_POLLER": "`poller` must be",
        "WRONG_POOL": "`pool` must be",
        "WRONG_QUEUES": "`queues` must be",
    },
    deps = [
        "//:rondo",
        "//tests/support",
    ],
)
