"""Made-up people, some of whom are listed twice. Run it to write the example records."""

import argparse
import csv
import itertools
import random
from collections.abc import Callable
from pathlib import Path

COLUMNS = ["first_name", "last_name", "address", "city", "postcode", "born", "entity"]
STREETS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Close": "Cl"}


def names(count: int, syllables: int, rng: random.Random) -> Callable[[], str]:
    """Draws from so many made-up words, of which a few are common, as real names are."""
    parts = [a + b + c for a in "bdfghjklmnprstvw" for b in "aeiou" for c in ["", "", *"lnrs"]]
    words = ["".join(rng.choices(parts, k=rng.randint(2, syllables))).title() for _ in range(count)]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(count)))
    return lambda: rng.choices(words, cum_weights=weights)[0]


def mistyped(text: str, rng: random.Random) -> str:
    place = rng.randrange(max(len(text) - 1, 1))
    start, letter, rest = text[:place], text[place : place + 1], text[place + 1 :]
    other = rng.choice("0123456789" if letter.isdigit() else "abcdefghijklmnopqrstuvwxyz")
    return start + rng.choice(
        [rest, other + rest, letter + other + rest, rest[:1] + letter + rest[1:]]
    )


def garbled(person: list[str], rng: random.Random) -> list[str]:
    """With one to three slips: a typing error, a gap, an abbreviation, or swapped names."""
    copy = person.copy()
    for _ in range(rng.randint(1, 3)):
        slip, column = rng.random(), rng.randrange(6)
        if slip < 0.55:
            copy[column] = mistyped(copy[column], rng)
        elif slip < 0.7:
            copy[column] = ""
        elif slip < 0.8:
            copy[0] = copy[0][:1] + "."
        elif slip < 0.95:
            copy[2] = " ".join(STREETS.get(word, word) for word in copy[2].split())
        else:
            copy[:2] = copy[1], copy[0]
    return copy


def made_up_people(count: int, rng: random.Random) -> list[list[str]]:
    """One in ten shares a home and a last name with the one before."""
    first, last, street = names(2000, 2, rng), names(30_000, 3, rng), names(10_000, 3, rng)
    city = names(1000, 3, rng)
    postcodes: dict[str, int] = {}
    people: list[list[str]] = []
    for entity in range(count):
        town = city()
        home = [
            last(),
            f"{rng.randint(1, 200)} {street()} {rng.choice(list(STREETS))}",
            town,
            str(postcodes.setdefault(town, rng.randint(10_000, 99_000)) + rng.randrange(20)),
        ]
        if people and rng.random() < 0.1:
            home = people[-1][1:5]
        born = f"{rng.randint(1935, 2008)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        people.append([first(), *home, born, str(entity)])
    return people


def made_up_records(count: int, seed: int) -> list[list[str]]:
    """A tenth of them are garbled copies."""
    rng = random.Random(seed)
    people = made_up_people(count - count // 10, rng)
    records = people + [garbled(person, rng) for person in rng.choices(people, k=count // 10)]
    rng.shuffle(records)
    return records


def write_csv(path: Path, header: list[str], rows: list[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_examples(folder: Path) -> None:
    """600 members, and 400 orders in other columns, of which 300 are from members."""
    rng = random.Random(0)
    people = made_up_people(700, rng)
    members = [[f"m{person[6]}", *person[:6]] for person in people[:600]]
    write_csv(folder / "members.csv", ["id", *COLUMNS[:6]], members)
    orders, truth = [], []
    for number, person in enumerate(rng.sample(people[300:], 400)):
        first, last, address, city, postcode, _, entity = garbled(person, rng)
        orders.append(
            [f"o{number}", f"{first} {last}".strip(), address, f"{postcode} {city}".strip()]
        )
        if int(entity) < 600:
            truth.append([f"o{number}", f"m{entity}"])
    write_csv(folder / "orders.csv", ["id", "name", "street", "town"], orders)
    write_csv(folder / "order_members.csv", ["query", "document"], truth)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    write_examples(parser.parse_args().folder)
