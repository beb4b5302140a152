"""The names that benchmarks/method_table.py imports."""

from evenhand.methods.randomised import expected_tally as expected_tally
from evenhand.methods.randomised import summary as summary
