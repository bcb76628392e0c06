load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

SYSTEM_LIBRARIES = select({
    "@platforms//os:windows": [
        "-lws2_32",
        "-lntdll",
    ],
    "//conditions:default": ["-pthread"],
})

cc_library(
    name = "rondo",
    hdrs = glob(
        ["include/rondo/*.hpp"],
        exclude = ["include/rondo/uring.hpp"],
    ),
    strip_include_prefix = "include",
    deps = [
        ":async",
        ":http",
        ":inspect",
        ":io",
        ":poller",
        ":process",
        ":threads",
        ":worker",
    ],
)

# Apart from the rest, because it needs liburing.
cc_library(
    name = "uring",
    hdrs = ["include/rondo/uring.hpp"] + glob(["include/rondo/poller/uring/*.hpp"]),
    linkopts = ["-luring"],
    strip_include_prefix = "include",
    deps = [":rondo"],
)

# One target a folder, so that an include which points the wrong way does not build.
[
    cc_library(
        name = folder,
        hdrs = glob(
            ["include/rondo/%s/**/*.hpp" % folder],
            exclude = ["include/rondo/poller/uring/**"],
        ),
        linkopts = SYSTEM_LIBRARIES if folder == "os" else [],
        strip_include_prefix = "include",
        deps = [":" + name for name in beneath],
    )
    for folder, beneath in {
        "base": [],
        "os": ["base"],
        "events": ["base"],
        "core": ["events"],
        "threads": [
            "core",
            "os",
        ],
        "poller": [
            "core",
            "os",
        ],
        "async": ["core"],
        "inspect": ["core"],
        "worker": [
            "io",
            "threads",
        ],
        "io": [
            "async",
            "os",
        ],
        "http": ["io"],
        "process": [
            "io",
            "poller",
            "threads",
        ],
    }.items()
]
