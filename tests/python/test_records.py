"""Messy records with few labels or none, and a reviewer's answers."""

import itertools
import pickle
import uuid

import mensura
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::mensura.DataWarning")
SYLLABLES = ["".join(each) for each in itertools.product("bdfgklmnprstvz", "aeiou", ["", "n", "r"])]


@pytest.fixture(params=[1, 2])
def random(request):
    return np.random.default_rng(request.param)


def words(random, count, distinct=None):
    pool = ["".join(random.choice(SYLLABLES, 3)).title() for _ in range(distinct or count)]
    return list(random.choice(pool, count)) if distinct else pool


def people(random, count):
    streets = words(random, count, 150)
    return pd.DataFrame(
        {
            "first": words(random, count, 120),
            "last": words(random, count),
            "street": [f"{random.integers(1, 300)} {each} Road" for each in streets],
            "town": words(random, count, 20),
            "phone": [str(each) for each in random.integers(2 * 10**9, 10**10, count)],
        }
    )


def listed_again(random, table, rows):
    """The table and those rows, with a letter lost here and there; and the entity of each row."""

    def slip(cell):
        place = random.integers(len(cell))
        return cell[:place] + cell[place + 1 :] if random.random() < 0.3 else cell

    copies = table.iloc[rows].copy()
    for name in "first", "last", "street":
        copies[name] = copies[name].map(slip)
    return pd.concat([table, copies], ignore_index=True), np.r_[np.arange(len(table)), rows]


def groups_of(table, **labels):
    return mensura.Matcher().fit(table, **labels).duplicates(table)["group"]


def pair_f1(groups, entities):
    found, true = (np.triu(each[:, None] == each, 1) for each in (groups, entities))
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def answers_to(matcher, table, entities, count=50):
    sheet = matcher.ask_about_duplicates(table, count)
    pairs = zip(sheet["first_row"], sheet["second_row"], strict=True)
    return [(a, b, int(entities[a] == entities[b])) for a, b in pairs]


def reviewed(table, entities):
    return groups_of(table, pairs=answers_to(mensura.Matcher().fit(table), table, entities))


NOISE = {
    "uuid": lambda random, n: [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(n)],
    "token": lambda random, n: [random.bytes(16).hex() if i % 9 else None for i in range(n)],
    "time": lambda random, n: pd.to_datetime(random.integers(0, 10**9, n), unit="s"),
    "remark": lambda random, n: [" ".join(words(random, 3)) for _ in range(n)],
    "cabin": lambda random, n: random.choice(["first", "second", "third"], n),
}


@pytest.mark.parametrize("kind", NOISE)
def test_a_column_of_noise_hides_no_duplicate_under_any_name(random, kind):
    table, entities = listed_again(random, people(random, 400), np.arange(100))
    noise = NOISE[kind](random, len(table))
    found = [groups_of(table.assign(**{name: noise})) for name in ("x", "uid", "class")]
    assert pair_f1(found[0], entities) > 0.97
    assert np.array_equal(found[0], found[1])
    assert np.array_equal(found[0], found[2])


@pytest.mark.parametrize("key", ["phone", "run"])
def test_a_key_links_where_the_name_cannot(random, key):
    known = people(random, 500)[["first", "phone"]].rename(columns={"phone": "phone_number"})
    if key == "run":
        known["phone_number"] = [str(70001 + n) for n in range(500)]
    rows = random.permutation(500)[:300]
    asked = known.iloc[rows].reset_index(drop=True)
    if key == "phone":
        asked["phone_number"] = [f"({n[:3]}) {n[3:6]} {n[6:]}" for n in asked.phone_number]
        known["phone_number"] = "+1" + known.phone_number
    links = mensura.Matcher().fit(known, queries=asked).link(asked)
    right = np.sum(rows[links["query"]] == links["row"])
    assert 2 * right / (300 + len(links["row"])) > 0.9


@pytest.mark.parametrize("filler", [None, "Unknown", "000-000-0000"])
def test_a_town_alone_makes_no_one_person(random, filler):
    table, entities = listed_again(random, people(random, 400), np.arange(100))
    thin = pd.DataFrame({"town": random.choice(table.town, 80), "phone": filler})
    table, entities = pd.concat([table, thin]), np.r_[entities, 1000 + np.arange(80)]
    assert pair_f1(groups_of(table), entities) > 0.97
    assert pair_f1(reviewed(table, entities), entities) > 0.97


@pytest.mark.parametrize("has_airports", [False, True])
def test_a_list_with_no_duplicates_keeps_its_namesakes_apart(random, has_airports):
    table = pd.DataFrame({"city": words(random, 700, 900), "state": words(random, 700, 40)})
    table = table.drop_duplicates()
    if has_airports:
        table["airport"] = table.city + random.choice([" Field", " Municipal"], len(table))
    assert len(set(groups_of(table))) > 0.98 * len(table)


def test_a_shared_surname_is_no_match_among_few_columns(random):
    table = people(random, 500).assign(last=words(random, 500, 200))
    table, entities = listed_again(random, table, np.arange(150))
    table = pd.DataFrame({"name": table["first"] + " " + table["last"], "town": table.town})
    assert pair_f1(groups_of(table), entities) > 0.8


def test_an_exact_match_does_not_bring_its_siblings(random):
    parts = itertools.product(words(random, 20), range(1, 4), range(4, 10))
    known = pd.DataFrame(parts, columns=["series", "season", "episode"])
    rows = random.permutation(len(known))[:150]
    asked = known.iloc[rows]
    links = mensura.Matcher().fit(known, queries=asked).link(asked)
    assert np.sum(rows[links["query"]] == links["row"]) == 150
    assert len(links["row"]) < 160


def test_a_query_gets_all_its_links(random):
    customers = people(random, 200)
    known, entities = listed_again(random, customers, np.repeat(np.arange(20), 60))
    links = mensura.Matcher().fit(known, queries=customers[:20]).link(customers[:20])
    assert np.array_equal(entities[links["row"]], links["query"])
    assert len(links["row"]) > 0.95 * 20 * 61


def test_an_entity_of_hundreds_stays_whole_also_after_answers(random):
    table, entities = listed_again(random, people(random, 400), np.r_[:100, [200] * 300])
    assert pair_f1(groups_of(table), entities) > 0.97
    assert pair_f1(reviewed(table, entities), entities) > 0.97


def with_twins(random):
    """The first 25 people have a twin, from row 400 on. First names are short, as real ones are."""
    table = people(random, 400)
    table = pd.concat([table, table[:25].assign(first=words(random, 25))], ignore_index=True)
    return table.assign(first=table["first"].str[:5])


@pytest.mark.parametrize("seed", range(8))
def test_the_questions_find_twins_and_teach_of_the_others(seed):
    random = np.random.default_rng(seed)
    table, entities = listed_again(random, with_twins(random), random.permutation(425)[:120])
    groups = reviewed(table, entities)
    assert np.sum(groups[:25] == groups[400:425]) <= 5


def test_the_questions_find_lookalikes_that_seem_certain(random):
    table = people(random, 600).assign(born=random.integers(10**7, 10**8, 600).astype(str))
    twins = table[:30].assign(first=words(random, 30))
    sons = table[30:60].assign(born=random.integers(10**7, 10**8, 30).astype(str))
    table = pd.concat([table, twins, sons], ignore_index=True)
    table, entities = listed_again(random, table, random.permutation(660)[:330])
    groups = reviewed(table, entities)
    assert np.sum(groups[:60] == groups[600:660]) <= 15
    assert pair_f1(groups, entities) > 0.9


def test_a_list_of_mistakes_alone_loses_no_duplicates(random):
    table, entities = listed_again(random, with_twins(random), np.arange(100, 220))
    groups = groups_of(table, pairs=[(n, 400 + n, 0) for n in range(15)])
    assert pair_f1(groups, entities) > 0.95


def test_the_few_duplicates_of_a_clean_list_are_found(random):
    table = people(random, 1000).assign(last=words(random, 1000, 30))
    table["login"] = table["first"] + "." + table["last"]
    table = pd.concat([table, table[:3].assign(street="")], ignore_index=True)
    assert list(groups_of(table)) == [*range(1000), 0, 1, 2]


def test_a_few_unlike_matches_merge_nothing_else(random):
    table, entities = listed_again(random, people(random, 400), np.arange(100, 220))
    entities[[1, 3]] = 0, 2  # They changed their names, and moved.
    groups = groups_of(table, pairs=[(0, 1, 1), (2, 3, 1)])
    assert (groups[1], groups[3]) == (0, 2)
    assert pair_f1(groups, entities) > 0.95


def test_answers_bind_and_no_pair_is_asked_twice(random):
    table, _ = listed_again(random, people(random, 150), np.repeat(np.arange(50), 4))
    entities = random.integers(0, 3, len(table))  # So the judge can only be wrong.
    matcher, answers = mensura.Matcher().fit(table), []
    for _ in range(3):
        answers += answers_to(matcher, table, entities, 30)
        matcher = pickle.loads(pickle.dumps(mensura.Matcher().fit(table, pairs=answers)))
    assert len({frozenset(each[:2]) for each in answers}) == 90
    groups = matcher.duplicates(table)["group"]
    assert all((groups[a] == groups[b]) == same for a, b, same in answers)


def test_contradictions_are_refused_by_name(random):
    table = people(random, 30).assign(key=[f"k{n}" for n in range(30)])
    with pytest.raises(ValueError, match='"k1" is not "k3", but "k1" = "k2" = "k3"'):
        mensura.Matcher().fit(
            table, id="key", pairs=[("k1", "k2", 1), ("k2", "k3", 1), ("k1", "k3", 0)]
        )
    with pytest.raises(ValueError, match='query "k1" and document "k2" have two different'):
        mensura.Matcher().fit(
            table, queries=table, id="key", matches=[("k1", "k2", 1), ("k1", "k2", 0)]
        )


def test_a_part_of_the_queries_is_no_surer_than_each_alone(random):
    table, _ = listed_again(random, people(random, 300), np.arange(300))
    known, asked = table[:150], table[300:]
    matcher = mensura.Matcher().fit(known, queries=asked, matches=[(n, n) for n in range(40)])
    batch = matcher.link(asked[50:200], threshold=0.01).to_pandas()
    for link in batch[::5].itertuples():
        alone = matcher.link(asked[50 + link.query :][:1], threshold=0.001)
        assert link.probability < alone["probability"][alone["row"] == link.row][0] + 0.05


def test_a_group_keeps_its_name_and_reasons_name_columns(random):
    table, _ = listed_again(random, people(random, 100), np.arange(50, 100))
    table["key"] = 3 * np.arange(150) + 1000
    matcher = mensura.Matcher().fit(table, id="key")
    found = matcher.duplicates(table, reasons=True)
    assert np.array_equal(found["group"][100:], table.key[50:100])
    assert np.array_equal(matcher.duplicates(table[20:])["group"], found["group"][20:])
    assert {each["about"] for each in found["reasons"][100]} == set(table) - {"key"}
    odds = np.exp(sum(each["log_odds"] for each in found["reasons"][100]))
    assert odds / (1 + odds) == pytest.approx(found["probability"][100])


def test_the_sheet_shows_cells_as_they_were_written(random):
    codes = ["+4930123456", "12E3", "1.10", "007"]
    table, _ = listed_again(random, people(random, 40).assign(code=codes * 10), np.arange(40))
    sheet = mensura.Matcher().fit(table).ask_about_duplicates(table, 100)
    assert set(sheet["code (first)"]) == set(codes)
