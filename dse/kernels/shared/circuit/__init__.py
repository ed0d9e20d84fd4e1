"""From a Python function to a pipeline, in four forms.

A `Program` is what the function did (`tracing`). Its `meaning` is a graph over real numbers. That
is rounded to a graph over integers (`fixed`), which is broken into a `netlist` of one-cycle steps.
"""
