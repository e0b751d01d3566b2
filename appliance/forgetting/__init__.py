"""Erases text from notes, the history, beliefs and receipts."""
