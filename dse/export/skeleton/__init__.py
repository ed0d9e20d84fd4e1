"""The `skeleton` target: a design behind the byte bus of the Elastic Node's middleware."""

from dse.export.skeleton.host import verify
from dse.export.skeleton.sources import files

__all__ = ["files", "verify"]
