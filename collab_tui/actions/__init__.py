"""Checking, journalling and running what the operator confirmed, here or on a remote machine."""
