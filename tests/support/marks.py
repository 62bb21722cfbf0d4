"""Marks for single cases of a test."""

import pytest


def slow(*cases):
    """Those cases, to be run only with --slow."""
    return [pytest.param(each, marks=pytest.mark.slow) for each in cases]
