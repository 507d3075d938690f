"""The typed config of a run, and the messages for a wrong one."""
