load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

exports_files([
    "expect_compile_failures",
    "run_node",
    "unite",
])

# GoogleTest and GoogleMock from the system, with their main().
cc_library(
    name = "gtest_main",
    testonly = True,
    linkopts = [
        "-lgmock_main",
        "-lgmock",
        "-lgtest",
        "-pthread",
    ],
)
