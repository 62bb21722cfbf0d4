"""Checks the guards in users' CUDA and HIP sources against the facts, with no build.

    preprocessor   which passes reach each line, for all targets at once
    analysis       a tree-sitter tree for each file, and from it names, values, calls, host checks
    rules          one file for each rule; analysis/unit.py has what a rule may ask and report
    compiler       compile_commands.json, and nvcc for --compile

A file is parsed only when a rule asks about it. archgen's own macros are learned by preprocessing
a rendered arch.h. No verdict may depend on how a user's name is spelled, except through
config/guesses.py; a test renames the identifiers in every case.
"""
