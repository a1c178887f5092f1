"""The verbs, from files to folders: each computes, then reports."""
