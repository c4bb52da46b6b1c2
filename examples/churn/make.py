"""Writes the tutorial's synthetic tables: a phone company's customers and who calls whom.

Customers live in circles of friends, and leave mostly when their circle is unhappy. Each one's own
complaints say little about that, but those of the people they call say a lot.
"""

import csv
import datetime
import random
from collections.abc import Iterable
from pathlib import Path

CUSTOMERS, CIRCLE, CALLS_EACH = 600, 12, 3
PLANS = ["basic", "family", "unlimited"]
COUNTRIES = ["BW", "NA", "ZA"]


def write(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def main() -> None:
    draw = random.Random(0)
    ids = [f"{number:04d}" for number in draw.sample(range(1, 5000), CUSTOMERS)]
    moods = [draw.gauss(0, 1) for _ in range(CUSTOMERS // CIRCLE)]
    customers, calls = [], []
    for index, own in enumerate(ids):
        mood, plan = moods[index // CIRCLE], draw.choice(PLANS)
        complaints = max(0, round(2 + mood + draw.gauss(0, 1.5)))
        joined = datetime.date(2020, 1, 1) + datetime.timedelta(draw.randrange(2000))
        bill = "" if draw.random() < 0.05 else f"{draw.gauss(20 + 15 * PLANS.index(plan), 4):.2f}"
        leaves = mood + 0.4 * (plan == "basic") + draw.gauss(0, 0.4) > 0.5
        churned = "" if draw.random() < 0.1 else "yes" if leaves else "no"
        paperless = draw.choice(["true", "false"])
        place = f"customer{own}@example.com", draw.choice(COUNTRIES)
        customers.append([own, *place, plan, bill, complaints, joined, paperless, churned])
        first = index - index % CIRCLE
        for _ in range(CALLS_EACH):
            other = draw.choice(ids if draw.random() < 0.1 else ids[first : first + CIRCLE])
            if other != own:
                calls.append([own, other, draw.randint(1, 90), draw.choice(["voice", "video"])])
    header = "id email country plan monthly_bill complaints joined paperless churned"
    write("customers.csv", header, sorted(customers, key=lambda row: str(row[0])))
    write("calls.csv", "from to minutes kind", sorted(calls, key=str))


if __name__ == "__main__":
    main()
