"""The words for what the rules in `model` decide. A code and its facts go in, and text comes out.

Each message is a whole phrase with named placeholders. No logic reads the text that is returned.
"""
