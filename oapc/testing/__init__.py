"""Test cases as data, and the runner that `oapc test` and `oapc conform` share."""
