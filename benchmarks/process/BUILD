load("//benchmarks:defs.bzl", "workload")

package(default_visibility = ["//benchmarks:__subpackages__"])

workload(
    name = "spawn",
    contenders = [
        "rondo",
        "libuv",
    ],
)

workload(
    name = "messages",
    contenders = [
        "rondo",
        "node",
        "floor",
    ],
)
