"""Throwaway workspaces: real stores, held by real processes."""
