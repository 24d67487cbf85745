"""Follows a row of a table through several reports, or through the periods of one."""
