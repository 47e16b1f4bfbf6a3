"""What a test can ask of streamsim. This module exists only under `streamsim python`."""

from streamsim._findings import Findings, drain, expect

__all__ = ["Findings", "drain", "expect"]
