"""The dock. It does its work by running the algorithms."""
