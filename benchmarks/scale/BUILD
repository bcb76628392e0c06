load("//benchmarks:defs.bzl", "workload")
load("//tools:defs.bzl", "rondo_binary", "rondo_library")

package(default_visibility = ["//benchmarks:__subpackages__"])

rondo_library(
    name = "stage",
    srcs = [
        "measure.cpp",
        "policies.cpp",
    ],
    hdrs = [
        "measure.hpp",
        "scheduling.hpp",
        "stage.hpp",
    ],
    deps = [
        "//:rondo",
        "//:uring",
        "//benchmarks/harness",
    ],
)

rondo_binary(
    name = "scale",
    srcs = [
        "calls.cpp",
        "io_calls.cpp",
        "report.cpp",
        "report.hpp",
        "scale.cpp",
    ],
    deps = [
        ":stage",
        "//benchmarks/harness:table",
    ],
)

workload(
    name = "burst",
    contenders = ["rondo"],
    deps = [
        ":stage",
        "//benchmarks/core:timers_rows",
    ],
)

workload(
    name = "mixed",
    hdrs = ["mixed_server.hpp"],
    contenders = [
        "rondo",
        "libuv",
        "asio",
        "floor",
    ],
    deps = [
        "//benchmarks/core:timers_rows",
        "//benchmarks/io/net:clients",
        "//benchmarks/io/net:libuv_sockets",
    ],
)
