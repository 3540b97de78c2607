"""Checks an operator's sources with the headers and build tools of an installed CANN toolkit, never with our own."""
