"""The built-in rule for a test that is a script."""

def sh_test(**kwargs):
    native.sh_test(**kwargs)
