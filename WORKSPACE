workspace(name = "rondo")

# Bazel would download these. One small folder stands in for them all, so a build needs no network.
[
    local_repository(
        name = name,
        path = "tools/native_rules",
    )
    for name in [
        "bazel_skylib",
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
        "rules_python",
        "rules_shell",
    ]
]

load("//tools:pkg_config.bzl", "pkg_config_repository")

# A peer of the benchmarks, looked for only when they are built.
pkg_config_repository(
    name = "sigc",
    package = "sigc++-3.0",
)

# Hosts of the examples. Only targets that are tagged `manual` use them.
pkg_config_repository(
    name = "glib",
    package = "glib-2.0",
)

pkg_config_repository(
    name = "sdl",
    package = "sdl2",
)
