"""Usage: functions.py NAME INPUT OUT. The functions of workloads/functions, in plain CPython."""
import csv
import math
import random
import re
import sys
from collections import defaultdict
from engines import timed


def edit_distance(a, b):
    previous = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        current = [i]
        for j, y in enumerate(b, 1):
            current.append(min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (x != y)))
        previous = current
    return previous[-1]


def levenshtein(path):
    with open(path) as f:
        seqs = f.read().split()
    return (f"{i}\t{j}\t{edit_distance(a, b)}\n" for i, a in enumerate(seqs) for j, b in enumerate(seqs))


def distance(a, b):
    total = 0.0
    for x, y in zip(a, b):
        d = x - y
        total += d * d
    return total


def kmeans(path):
    centres = [[float((c * 389 + d * c * c * 97) % 1000) for d in range(1, 9)] for c in range(1, 17)]
    sums = defaultdict(lambda: [0.0] * 9)
    with open(path) as f:
        for line in f:
            point = [float(field) for field in line.split()]
            nearest, least = 0, math.inf
            for c, centre in enumerate(centres, 1):
                d = distance(point, centre)
                if d < least:
                    nearest, least = c, d
            point.append(1.0)
            sums[nearest] = [x + y for x, y in zip(sums[nearest], point)]
    return (f"{c}\t{' '.join(str(int(x)) for x in total)}\n" for c, total in sums.items())


def pi(samples):
    hits = 0
    for _ in range(int(samples)):
        x, y = random.random(), random.random()
        if x * x + y * y <= 1.0:
            hits += 1
    return [f"{samples} {4 * hits / int(samples)}\n"]


def logs(path):
    request = re.compile(r'\S+ \S+ \S+ \[[^\]]+\] "[A-Z]+ (\S+) [^"]*" (\d+) (\d+)', re.ASCII)
    totals = defaultdict(int)
    with open(path) as f:
        for line in f:
            page, status, size = request.match(line).groups()
            if status == "200":
                totals[page] += int(size)
    return (f"{page}\t{total}\n" for page, total in totals.items())


def rows(path):
    def keep(row):
        return row["region"] != "west" and float(row["amount"]) >= 50000

    def change(row):
        return {"id": row["id"], "region": row["region"].upper(), "tax": math.floor(float(row["amount"]) * 0.2)}

    with open(path, newline="") as f:
        for row in map(change, filter(keep, csv.DictReader(f))):
            yield f"{row['id']}\t{row['region']}\t{row['tax']}\n"


def compute(path):
    numbers, targets = {}, defaultdict(list)
    with open(path) as f:
        for line in f:
            source, target = line.split()
            targets[numbers.setdefault(source, len(numbers))].append(numbers.setdefault(target, len(numbers)))
    count = len(numbers)
    values = inbox = [0.0] * count

    def visit(v, received, step):
        values[v] = 1 / count if step == 0 else 0.15 / count + 0.85 * received
        if step < 10:
            share = values[v] / len(targets[v])
            for target in targets[v]:
                outbox[target] += share

    for step in range(11):
        outbox = [0.0] * count
        for v in range(count):
            visit(v, inbox[v], step)
        inbox = outbox
    return (f"{name}\t{values[v]}\n" for name, v in numbers.items())


def job():
    with open(out, "w") as f:
        f.writelines(globals()[name](given))


if __name__ == "__main__":
    name, given, out = sys.argv[1:]
    timed(job)
