"""From run folders to verdicts, tables, figures and one page. Never trains."""
