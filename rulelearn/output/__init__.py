"""Exports, pictures and the report."""
