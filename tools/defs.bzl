"""Macros for Rondo's own tests, examples and benchmarks. Each takes its rule's usual attributes too."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("@rules_shell//shell:sh_test.bzl", "sh_test")
load(":compile_failure.bzl", "compile_failure_test")
load(":warnings.bzl", "WARNINGS")

def rondo_library(name, copts = [], **kwargs):
    """A support library, built with strict warnings."""
    cc_library(name = name, copts = WARNINGS + copts, **kwargs)

def rondo_binary(name, srcs = None, deps = ["//:rondo"], copts = [], **kwargs):
    """A program, built with strict warnings. `srcs` defaults to `<name>.cpp`."""
    cc_binary(name = name, srcs = srcs or [name + ".cpp"], deps = deps, copts = WARNINGS + copts, **kwargs)

def _strict_test(name, srcs, copts = [], size = "small", **kwargs):
    cc_test(name = name, srcs = srcs or [name + ".cpp"], copts = WARNINGS + copts, size = size, **kwargs)

def rondo_test(name, srcs = None, deps = ["//:rondo"], **kwargs):
    """A GoogleTest program, with GoogleMock and a main(). `srcs` defaults to `<name>.cpp`."""
    _strict_test(name, srcs, deps = deps + ["//tools:gtest_main"], **kwargs)

def rondo_example(name, srcs = None, deps = ["//:rondo"], copts = [], tags = [], **kwargs):
    """A program for `bazel run`, and `<name>_test`, which passes if that program exits with 0."""
    code = name + "_code"
    rondo_library(code, srcs = srcs or [name + ".cpp"], deps = deps, copts = copts, tags = tags, linkstatic = True, alwayslink = True)
    cc_binary(name = name, deps = [code], tags = tags, **kwargs)
    cc_test(name = name + "_test", deps = [code], tags = tags, size = "small", **kwargs)

def rondo_node_test(name, programs, data = [], **kwargs):
    """Runs `<name>.js` on Node.js, with the paths of `programs` as its arguments."""
    sh_test(
        name = name,
        srcs = ["//tools:run_node"],
        args = ["$(location %s)" % each for each in [name + ".js"] + programs],
        data = [name + ".js", "//tests/examples:harness.js"] + programs + data,
        size = "small",
        **kwargs
    )

def rondo_compile_failure_test(name, cases, src = None, deps = ["//:rondo"], max_errors = 1, tags = []):
    """Checks that misuse is refused at compile time, briefly and in the right words.

    Args:
      name: The test's name.
      cases: Maps a macro, which selects one misuse in `src`, to text that the compiler must print.
      src: Must compile when no case is selected. Defaults to `<name>.cpp`.
      deps: The libraries that `src` includes.
      max_errors: How many errors one case may cause.
      tags: As for any test. `compile_failure` is added.
    """
    compile_failure_test(
        name = name,
        src = src or name + ".cpp",
        cases = cases,
        deps = deps,
        max_errors = max_errors,
        copts = WARNINGS,
        size = "medium",
        tags = tags + ["compile_failure"],
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
    )
