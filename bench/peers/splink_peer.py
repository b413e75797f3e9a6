"""Splink, set up for each data set as its manual advises, with the same labels or none."""

from importlib import import_module
from typing import Any

import numpy as np

pd, splink = import_module("pandas"), import_module("splink")
library = import_module("splink.comparison_library")
csgraph = import_module("scipy.sparse.csgraph")
sparse = import_module("scipy.sparse")

# How each column is compared: as a name, a code, a set of words, or a place.
COLUMNS = {
    "abt-buy": {"name": "words", "description": "words", "price": "code"},
    "amazon-google": {"title": "words", "manufacturer": "name", "price": "code"},
    "beer": dict.fromkeys(["Beer_Name", "Brew_Factory_Name", "Style"], "words") | {"ABV": "code"},
    "dblp-acm": {"title": "words", "authors": "words", "venue": "words", "year": "code"},
    "fodors-zagats": {"name": "name", "addr": "words", "city": "name", "phone": "words"},
    "walmart-amazon": dict.fromkeys(["title", "category"], "words")
    | {"brand": "name", "modelno": "code", "price": "code"},
    "cora": dict.fromkeys(["title", "authors", "booktitle", "journal", "pages", "date"], "words"),
    "febrl": dict.fromkeys(["given_name", "surname", "address_1", "address_2", "suburb"], "name")
    | dict.fromkeys(["street_number", "postcode", "date_of_birth", "soc_sec_id"], "code"),
    "settlements": {"name": "name", "lat": "place"},
    "chicago": dict.fromkeys(["Site_name", "Address"], "words")
    | dict.fromkeys(["Zip", "Phone"], "code"),
    "patstat": {"Name": "words", "Class": "words", "Lat": "code"},
    "people": dict.fromkeys(["first_name", "last_name", "address", "city"], "name")
    | dict.fromkeys(["postcode", "born"], "code"),
}
BLOCKS = {
    "febrl": [["given_name"], ["surname"], ["postcode"], ["date_of_birth"], ["soc_sec_id"]],
    "settlements": [["substr(name, 1, 3)"], ["round(lat)"]],
    "people": [["born"], ["address"], ["first_name", "last_name"], ["last_name", "postcode"]],
}
# The pairs that each run of EM looks at agree in these columns, and so teach of the others.
EM_BLOCKS = {
    "chicago": ["Phone", "Address"],
    "cora": ["title", "authors"],
    "febrl": ["date_of_birth", "soc_sec_id"],
    "patstat": ["Name", "Lat"],
    "people": ["born", "address"],
    "settlements": ["name", "round(lat)"],
}
WEIGHTS = range(-20, 31, 2)  # The thresholds that training rows choose among.


def comparison(column: str, kind: str) -> Any:
    if kind == "name":
        return library.NameComparison(column)
    if kind == "code":
        levels = library.DamerauLevenshteinAtThresholds(column, [1, 2])
        return levels.configure(term_frequency_adjustments=True)
    if kind == "place":
        return library.DistanceInKMAtThresholds("lat", "lon", [1, 5, 20, 100])
    a, b = f"{column}_l", f"{column}_r"
    overlap = f"len(list_intersect({a}, {b})) / sqrt(len({a}) * len({b}))"
    return library.CustomComparison(
        output_column_name=column,
        comparison_levels=[
            {"sql_condition": f"{a} IS NULL OR {b} IS NULL", "is_null_level": True},
            *({"sql_condition": f"{overlap} >= {t}"} for t in (0.95, 0.8, 0.65, 0.5, 0.35, 0.2)),
            {"sql_condition": "ELSE"},
        ],
    )


def prepared(table: Any, name: str) -> Any:
    """In lower case, with gaps as nulls; `keys` has the six rarest words, for blocking."""
    table = table.rename(columns=lambda column: column.replace(" ", "_"))
    out = pd.DataFrame({"unique_id": np.arange(len(table))})
    for column, kind in COLUMNS[name].items():
        cells = table[column].str.lower().to_numpy(object)
        out[column] = [cell or None for cell in cells]
        if kind == "words":
            words = table[column].str.lower().str.replace("-", "").str.findall(r"\w+")
            out[column] = [sorted(set(own)) or None for own in words]
        if kind == "place":
            for part in "lat", "lon":
                out[part] = pd.to_numeric(table[part], errors="coerce").to_numpy()
    if name not in BLOCKS:
        words = (
            table[next(iter(COLUMNS[name]))].str.lower().str.replace("-", "").str.findall(r"\w+")
        )
        counts = words.explode().value_counts().to_dict()
        out["keys"] = [sorted(set(own), key=lambda w: (counts[w], w))[:6] or [""] for own in words]
    if "entity" in table:
        out["entity"] = table["entity"].to_numpy()
    return out


def linker_for(tables: list[Any], name: str, settings: Any = None) -> Any:
    database = splink.DuckDBAPI()
    frames = [
        database.register(prepared(table, name), dataset_display_name=side)
        for table, side in zip(tables, "ab", strict=False)
    ]
    blocks = [splink.block_on(*columns) for columns in BLOCKS.get(name, [])]
    settings = settings or splink.SettingsCreator(
        link_type="link_only" if len(tables) == 2 else "dedupe_only",
        comparisons=[comparison(*each) for each in COLUMNS[name].items()],
        blocking_rules_to_generate_predictions=blocks
        or [splink.block_on("keys", arrays_to_explode=["keys"])],
        probability_two_random_records_match=1 / len(tables[0]),
    )
    return splink.Linker(frames, settings, log_level="ERROR"), database


def scored_pairs(linker: Any) -> Any:
    found = linker.inference.predict(threshold_match_weight=min(WEIGHTS)).as_duckdbpyrelation()
    return found.select("unique_id_l, unique_id_r, match_weight").df()


def link(queries: Any, documents: Any, matches: Any, name: str) -> Any:
    """`matches` has the rows `query` and `document`. It gives each pair's `match_weight`."""
    linker, database = linker_for([queries, documents], name)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    labels = pd.DataFrame({"unique_id_l": matches["query"], "unique_id_r": matches["document"]})
    labels = database.register(labels.assign(source_dataset_l="a", source_dataset_r="b"))
    linker.training.estimate_m_from_pairwise_labels(labels)
    return scored_pairs(linker)


def components(pairs: Any, rows: int, weight: float) -> Any:
    """Splink's clusters are the connected components above a threshold."""
    kept = pairs[pairs.match_weight >= weight]
    graph = sparse.coo_array(
        (np.ones(len(kept)), (kept.unique_id_l, kept.unique_id_r)), (rows, rows)
    )
    return csgraph.connected_components(graph, directed=False)[1]


def pairs_in(training: Any, new: Any, name: str) -> tuple[Any, Any]:
    """The scored pairs of both tables, under the model of the first one's entities."""
    linker, _ = linker_for([training], name)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    linker.training.estimate_m_from_label_column("entity")
    model = linker.misc.save_model_to_json()
    return scored_pairs(linker), scored_pairs(linker_for([new], name, model)[0])


def trained_without_labels(table: Any, name: str) -> Any:
    """A linker with the model that expectation maximisation finds."""
    linker, _ = linker_for([table], name)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for each in EM_BLOCKS[name]:
        linker.training.estimate_parameters_using_expectation_maximisation(splink.block_on(each))
    return linker
