"""Turns a command line into the calls that it would make, without running any."""
