"""Turn run folders into verdicts, tables, figures and one HTML page. Nothing here trains."""
