"""Specs, spaces, metrics, devices and the Kernel protocol. Nothing here names a kernel."""
