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

def rondo_tests(program, deps, hdrs = [], exclude = [], data = [], env = {}):
    """A test for each `*_test.cpp` of this package. They are compiled with others, and each runs by itself.

    Args:
      program: The `rondo_test_program` in //tests that names this package.
      deps: The libraries that the files include.
      hdrs: The headers that only they include.
      exclude: Files that are programs of their own.
      data: As for any test.
      env: Likewise.
    """
    files = native.glob(["*_test.cpp"], exclude = ["misuse_test.cpp"] + exclude)
    shared = {"testonly": True, "visibility": ["//tests:__pkg__"]}
    native.filegroup(name = "test_files", srcs = files, **shared)
    cc_library(name = "test_code", textual_hdrs = files + hdrs, deps = deps, **shared)
    for file in files:
        sh_test(
            name = file[:-len(".cpp")],
            srcs = ["//tests:" + program],
            data = data,
            env = dict(env, TEST_FILE = native.package_name() + "/" + file),
            size = "small",
        )

def rondo_test_program(name, packages):
    """One program of the `rondo_tests` in some of the packages below this one."""
    below = ["//%s/%s" % (native.package_name(), package) for package in packages]
    native.genrule(
        name = name + "_source",
        testonly = True,
        srcs = [package + ":test_files" for package in below],
        outs = [name + ".cpp"],
        cmd = "$(location //tools:unite) $(SRCS) >$@",
        tools = ["//tools:unite"],
    )
    rondo_binary(
        name = name,
        testonly = True,
        deps = [package + ":test_code" for package in below] + ["//tests/support", "//tools:gtest_main"],
        visibility = [":__subpackages__"],
    )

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
