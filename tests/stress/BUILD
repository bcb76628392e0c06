load("//tools:defs.bzl", "rondo_binary", "rondo_test")

rondo_test(
    name = "stress_test",
    size = "medium",
    srcs = glob(
        ["posix/**"],
        exclude = ["posix/soak.cpp"],
    ),
    deps = [
        "//tests/process:attachments",
        "//tests/support:pollers",
    ],
)

# CI builds it, and does not run it.
rondo_binary(
    name = "soak",
    testonly = True,
    srcs = ["posix/soak.cpp"],
    deps = ["//tests/support"],
)
