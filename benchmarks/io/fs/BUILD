load("//benchmarks:defs.bzl", "workload")

package(default_visibility = ["//benchmarks:__subpackages__"])

workload(
    name = "read_file",
    hdrs = ["sample_file.hpp"],
    contenders = [
        "rondo",
        "libuv",
    ],
)

workload(
    name = "write_file",
    contenders = [
        "rondo",
        "libuv",
    ],
    deps = [":read_file_rows"],
)

workload(
    name = "huge_file",
    contenders = [
        "rondo",
        "libuv",
        "floor",
    ],
    deps = [":read_file_rows"],
)
