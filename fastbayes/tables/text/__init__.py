"""CSV, TSV and other text files.

A file's bytes are cut into chunks of whole records (`chunks`, `quoting`), below a header (`layout`, `header`). Arrow
parses each chunk into a block of text columns (`blocks`, `column`). What their cells show adds up over the file
(`evidence`), and decides how each column is read (`deciding`).
"""
