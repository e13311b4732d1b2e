"""Rounds on other machines, through Temporal. `fleet` is the supervisor's end and `serve` the worker's."""
