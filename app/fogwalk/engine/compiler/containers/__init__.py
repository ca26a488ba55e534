"""Dicts, sets, lists, deques and tuples in compiled code. `state/words.py` lays them out."""
