load("//benchmarks:defs.bzl", "workload")

package(default_visibility = ["//benchmarks:__subpackages__"])

workload(
    name = "promises",
    contenders = [
        "rondo",
        "asio",
        "node",
        "floor",
    ],
    deps = [
        "//benchmarks/io/fs:read_file_rows",
        "//benchmarks/threads:pool_rows",
    ],
)
