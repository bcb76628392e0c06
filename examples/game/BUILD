load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:defs.bzl", "rondo_binary", "rondo_library")

# All but the window, so it needs no SDL.
rondo_library(
    name = "gameplay",
    srcs = [
        "paint.cpp",
        "parse.cpp",
        "play.cpp",
        "scripts.cpp",
        "world.cpp",
    ],
    hdrs = glob(
        ["*.hpp"],
        exclude = ["window.hpp"],
    ),
    data = glob(["assets/*"]),
    linkstatic = True,
    visibility = ["//tests/game:__pkg__"],
    deps = ["//:rondo"],
)

# Wildcards skip what is `manual`, so they work without SDL.
rondo_binary(
    name = "game",
    srcs = [
        "main.cpp",
        "window.cpp",
        "window.hpp",
    ],
    tags = ["manual"],
    deps = [
        ":gameplay",
        "@sdl//:library",
    ],
)

sh_test(
    name = "offscreen_test",
    size = "small",
    srcs = ["offscreen_test.sh"],
    args = ["$(location :game)"],
    data = [":game"],
    tags = ["manual"],
)
