"""Usage: groups_duckdb.py EVENTS KEY OUTFILE"""
import sys
from engines import duckdb_connect

events, key, out = sys.argv[1:]
duckdb_connect().execute(f"""
    COPY (SELECT {key}, count(*), sum(cents) FROM '{events}' GROUP BY {key})
    TO '{out}' (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '')""")
