#!/usr/bin/env python3
import itertools
import sys

for key, lines in itertools.groupby(sys.stdin, lambda line: line.split("\t")[0]):
    print(key, sum(1 for _ in lines), sep="\t")
