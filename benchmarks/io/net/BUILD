load("//benchmarks:defs.bzl", "workload")
load("//tools:defs.bzl", "rondo_library")

package(default_visibility = ["//benchmarks:__subpackages__"])

rondo_library(
    name = "clients",
    srcs = ["clients.cpp"],
    hdrs = [
        "bare_echo.hpp",
        "client.hpp",
        "clients.hpp",
    ],
    linkopts = ["-pthread"],
    deps = ["//benchmarks/harness"],
)

rondo_library(
    name = "libuv_sockets",
    hdrs = ["libuv_sockets.hpp"],
    deps = [
        ":clients",
        "//benchmarks/contenders:libuv",
    ],
)

workload(
    name = "sockets",
    contenders = [
        "rondo",
        "libuv",
        "asio",
        "floor",
    ],
    deps = [
        ":clients",
        ":libuv_sockets",
    ],
)
