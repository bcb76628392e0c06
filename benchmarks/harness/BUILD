load("//tools:defs.bzl", "rondo_library", "rondo_test")

package(default_visibility = ["//benchmarks:__subpackages__"])

# What a workload is written with.
rondo_library(
    name = "harness",
    srcs = [
        "contender.cpp",
        "memory.cpp",
        "shell.cpp",
        "trial.cpp",
    ],
    hdrs = [
        "contender.hpp",
        "counting_callback.hpp",
        "median.hpp",
        "memory.hpp",
        "placement.hpp",
        "shell.hpp",
        "stopwatch.hpp",
        "trial.hpp",
    ],
    linkopts = [
        "-lbenchmark",
        "-pthread",
    ],
    deps = [":row"],
)

rondo_library(
    name = "row",
    hdrs = ["row.hpp"],
)

rondo_library(
    name = "runner",
    srcs = ["runner.cpp"],
    hdrs = ["runner.hpp"],
    deps = [
        ":harness",
        ":table",
    ],
)

rondo_library(
    name = "table",
    srcs = [
        "chart.cpp",
        "page.cpp",
        "results.cpp",
        "table.cpp",
    ],
    hdrs = [
        "chart.hpp",
        "page.hpp",
        "results.hpp",
        "table.hpp",
    ],
    deps = [":row"],
)

rondo_test(
    name = "table_test",
    deps = [":table"],
)
