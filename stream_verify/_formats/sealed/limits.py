"""The limit that the sealed-evaluation format sets. A value exactly at it is allowed."""

RECORD_BYTES = 1_000_000
