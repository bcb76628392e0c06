load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:defs.bzl", "rondo_binary", "rondo_library", "rondo_node_test", "rondo_test", "rondo_tests")

rondo_binary(
    name = "libsignal_library.so",
    srcs = [
        "signal_library.cpp",
        "signal_library.hpp",
    ],
    copts = ["-fvisibility=hidden"],
    linkshared = True,
)

rondo_test(
    name = "signal_test",
    srcs = [
        "libsignal_library.so",
        "signal_library.hpp",
        "signal_test.cpp",
    ],
    deps = ["//tests/support:pollers"],
)

rondo_library(
    name = "attachments",
    testonly = True,
    hdrs = ["attachments.hpp"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/support"],
)

rondo_tests(
    hdrs = ["child_helpers.hpp"],
    data = [":fork_peer"],
    env = {"FORK_PEER": "$(rootpath :fork_peer)"},
    exclude = ["signal_test.cpp"],
    program = "process_tests",
    deps = [
        ":attachments",
        "//tests/support:pollers",
    ],
)

sh_test(
    name = "cat_test",
    size = "small",
    srcs = ["cat_test.sh"],
    args = ["$(location //examples:cat)"],
    data = ["//examples:cat"],
)

rondo_binary(
    name = "fork_peer",
    testonly = True,
)

rondo_node_test(
    name = "fork_node_test",
    testonly = True,
    programs = [":fork_peer"],
)

rondo_node_test(
    name = "cluster_node_test",
    programs = ["//examples:cluster"],
)
