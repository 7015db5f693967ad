#!/usr/bin/env python3
import itertools
import sys

for user, rows in itertools.groupby((line.split() for line in sys.stdin), lambda row: row[0]):
    print(user, ",".join(row[2] for row in rows), sep="\t")
