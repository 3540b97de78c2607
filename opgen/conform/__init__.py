"""Compile-checks an operator's sources against the headers of an installed CANN toolkit, never against our own."""
