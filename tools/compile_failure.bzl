"""The rule behind rondo_compile_failure_test: runs expect_compile_failures with the configured compiler."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

def _quoted(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _in_runfiles(ctx, folder):
    """Generated and source files share one tree when a test runs."""
    return "." + folder[len(ctx.bin_dir.path):] if folder.startswith(ctx.bin_dir.path) else folder

def _compile_failure_test(ctx):
    libraries = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]
    folders = depset(["."], transitive = [library.includes for library in libraries])

    command = [ctx.file._checker.short_path, str(ctx.attr.max_errors)]
    command += [macro + "=" + message for macro, message in ctx.attr.cases.items()]
    command += ["--", ctx.file.src.short_path, ctx.var["CC"]]
    command += ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts
    command += ["-I" + _in_runfiles(ctx, folder) for folder in folders.to_list()]

    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\nexec " + " ".join([_quoted(word) for word in command]), is_executable = True)
    headers = depset(transitive = [library.headers for library in libraries])
    return DefaultInfo(executable = script, runfiles = ctx.runfiles([ctx.file._checker, ctx.file.src], headers))

compile_failure_test = rule(
    implementation = _compile_failure_test,
    attrs = {
        "cases": attr.string_dict(allow_empty = False),
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "max_errors": attr.int(),
        "src": attr.label(allow_single_file = True),
        "_checker": attr.label(allow_single_file = True, default = "//tools:expect_compile_failures"),
    },
    fragments = ["cpp"],
    test = True,
)
