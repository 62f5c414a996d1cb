"""Auto on text and images, beside the vote and tuned logistic regression."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_union

import alphacut
from alphacut import datasets
from alphacut.preprocessing import TableEncoder, mark_items

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["text/sentiment_polarity", "rules/youtube", "rules/trec", "rules/claude9"]


def load(folder):
    items = pd.read_csv(folder / "items.csv.gz", keep_default_na=False)
    return items, pd.read_csv(folder / "annotations.csv.gz")


def tfidf():
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
        ),
    )


def vote(answers, items):
    """Return each item's commonest answer, with ties broken at random, or -1."""
    counts = pd.crosstab(answers["item"], answers["label"])
    luck = np.random.default_rng(0).random(counts.shape) / 2
    return (
        (counts + luck).idxmax(axis=1).reindex(items["item"], fill_value=-1).to_numpy()
    )


def plain(features, is_train, voted):
    """Return the test rows' predictions, and the voted rows' out-of-fold ones."""
    X, y = features[np.flatnonzero(is_train)[voted >= 0]], voted[voted >= 0]
    search = GridSearchCV(LogisticRegression(max_iter=300), {"C": [0.1, 1, 10]}, cv=3)
    model = search.fit(X, y).best_estimator_
    return model, cross_val_predict(model, X, y, method="predict_proba")


def crowdlab(answers, proba):
    from cleanlab.multiannotator import get_label_quality_multiannotator

    wide = answers.pivot_table(index="item", columns="rater", values="label")
    found = get_label_quality_multiannotator(
        wide,
        proba,
        return_detailed_quality=False,
        return_annotator_stats=False,
        verbose=False,
    )
    return found["label_quality"]["consensus_label"].to_numpy()


def case(name, items, answers, column, options, args):
    is_train = (items["split"] == "train").to_numpy()
    is_test = (items["split"] == args.split).to_numpy()
    train, test = items[is_train], items[is_test]
    answers = answers[answers["item"].isin(train["item"])]
    options = {column: column, **options}
    table = alphacut.read_table(
        train[["item", column]], ratings=answers, id="item", **options
    )
    fitted = alphacut.fit(table, score=False).model
    predicted = alphacut.predict(fitted, test[[column]], coverage=0.9)
    is_right = predicted["prediction"].astype(int).to_numpy() == test["gold"].to_numpy()
    sets = predicted["set"].str.split("|")
    voted, gold = vote(answers, train), train["gold"].to_numpy()
    recovered = fitted.classes_[fitted.label_proba_.argmax(axis=1)].astype(int)
    row = {
        "set": name,
        "test": is_right.mean(),
        "confidence": predicted.filter(like="p_").max(axis=1).mean(),
        "90% sets": np.mean(
            [str(g) in s for g, s in zip(test["gold"], sets, strict=True)]
        ),
        "recovered": np.mean((recovered == gold)[voted >= 0]),
        "vote": np.mean((voted == gold)[voted >= 0]),
    }
    if args.peers:
        parts = (
            [tfidf().fit(train["text"]).transform(items["text"])]
            if column == "text"
            else []
        )
        if column == "image" or "encoder" in options:
            marked = mark_items(items[[column]], **options)
            encoder = TableEncoder().fit(marked)
            vectors = encoder.transform(marked)[:, -encoder.blocks_[-1].width :]
            parts.append(vectors / (1 if parts else np.linalg.norm(vectors[0])))
        features = sparse.hstack(parts, format="csr") if column == "text" else parts[0]
        model, proba = plain(features, is_train, voted)
        row["plain, test"] = model.score(features[is_test], test["gold"])
        if "rules" not in name and answers["rater"].nunique() > 1:
            row["CROWDLAB"] = np.mean(crowdlab(answers, proba) == gold[voted >= 0])
    return row


def accuracy(args):
    rows = pd.DataFrame(cases(args)).set_index("set")
    print((100 * rows).round(1).to_string())


def cases(args):
    for name in (name for name in TEXTS if any(part in name for part in args.sets)):
        items, answers = load(args.data / name)
        if (items["split"] == args.split).any():
            yield case(name, items, answers, "text", {}, args)
            if args.encoder and "claude9" not in name:
                yield case(
                    f"{name}, MiniLM", items, answers, "text", {"encoder": MINILM}, args
                )
    if "cifar10n" in args.sets:
        items, answers = load(args.data / "images/cifar10n")
        with (
            np.load(args.data / "images/cifar10n/pixels.npz") as file,
            tempfile.TemporaryDirectory() as folder,
        ):
            items["image"] = [f"{folder}/{item}.png" for item in items["item"]]
            for path, pixels in zip(items["image"], file[file.files[0]], strict=True):
                Image.fromarray(pixels).save(path)
            yield case("cifar10n", items, answers, "image", {}, args)
            first = answers[answers["rater"] == 0]
            yield case("cifar10n, one answer", items, first, "image", {}, args)


def simulated(args):
    """Every kind of imprecision, on up to 2,000 of each set's texts."""
    rows = []
    for name in TEXTS[:3]:
        items = load(args.data / name)[0].drop_duplicates("text")
        items = items.sample(frac=1, random_state=0)[:4000]
        train, test = items[: len(items) // 2], items[len(items) // 2 :]
        words = tfidf().fit(train["text"])
        X, new = words.transform(train["text"]), words.transform(test["text"])
        dense = TruncatedSVD(20, random_state=0).fit_transform(X)
        for kind in datasets.IMPRECISION_KINDS:
            y = datasets.simulate_imprecision(
                dense, train["gold"], kind, random_state=0
            )
            model = alphacut.AutoClassifier(random_state=0).fit(train["text"], y)
            labels = y.to_fuzzy() if isinstance(y, alphacut.Ratings) else y
            luck = np.random.default_rng(0).random(labels.shape) / 1000
            top, known = (
                labels.classes[(labels.degrees + luck).argmax(axis=1)],
                labels.is_labelled,
            )
            peers = (
                LogisticRegression(C=C, max_iter=300).fit(X[known], top[known])
                for C in (0.3, 3)
            )
            score = np.mean(model.predict(test["text"]) == test["gold"])
            holds = test["gold"].to_numpy()[:, None] == model.classes_
            rows.append(
                {
                    "kind": kind,
                    "lead": score
                    - max(peer.score(new, test["gold"]) for peer in peers),
                    "excess confidence": model.predict_proba(test["text"])
                    .max(axis=1)
                    .mean()
                    - score,
                    "90% sets": model.predict_set(test["text"])[holds].mean(),
                }
            )
    means = 100 * pd.DataFrame(rows).groupby("kind", sort=False).mean()
    print(pd.concat([means, means.agg(["mean", "min", "max"])]).round(1).to_string())


PEER = """
import sys, pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator as crowdlab
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_union
table = pd.read_csv(sys.argv[1])
answers = table.filter(like="rater_")
words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2)
X = make_union(*[words, runs][: int(sys.argv[2])]).fit_transform(table["text"])
voted = (answers.mean(axis=1) > 0.5).astype(int)
proba = cross_val_predict(LogisticRegression(), X, voted, method="predict_proba")
crowdlab(answers, proba, return_detailed_quality=False, return_annotator_stats=False)
"""


def timed(*command):
    """Return a process's seconds and peak MB."""
    start, process = (
        time.perf_counter(),
        subprocess.Popen(command, stderr=subprocess.DEVNULL),
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def speed(args):
    """Whole processes, on texts that join halves of two sentences of one class."""
    items, rng = load(args.data / TEXTS[0])[0], np.random.default_rng(0)
    words, by_class = items["text"].str.split().tolist(), items.groupby("gold").indices
    with tempfile.TemporaryDirectory() as folder:
        for n_rows in args.rows:
            gold = rng.integers(2, size=n_rows)
            pairs = (rng.choice(by_class[each], 2) for each in gold)
            table = pd.DataFrame(
                {"text": [" ".join(words[a][:10] + words[b][-10:]) for a, b in pairs]}
            )
            for rater, error in enumerate([0.15, 0.25, 0.35]):
                table[f"rater_{rater}"] = gold ^ (rng.random(n_rows) < error)
            table.to_csv(path := f"{folder}/texts.csv", index=False)
            fit = ["-m", "alphacut", "fit", "--raters", "rater_*", "--no-score", "-o"]
            ours = min(
                timed(sys.executable, *fit, f"{folder}/m.alphacut", path)
                for _ in range(2)
            )
            runs = {
                "alphacut": ours,
                "words": min(
                    timed(sys.executable, "-c", PEER, path, "1") for _ in "12"
                ),
                "words and characters": timed(sys.executable, "-c", PEER, path, "2"),
            }
            for name, (seconds, memory) in runs.items():
                print(f"{n_rows:,} texts, {name}: {seconds:.1f} s, {memory:,.0f} MB")


def encoding(args):
    """A first and a second pass over 3,000 sentences, beside the library alone."""
    from sentence_transformers import SentenceTransformer

    texts = load(args.data / TEXTS[0])[0][["text"]][:3000]
    frame = mark_items(texts, text="text", encoder=MINILM)
    with tempfile.TemporaryDirectory() as os.environ["ALPHACUT_CACHE"]:
        for name, work in {
            "library": lambda: SentenceTransformer(MINILM).encode(
                texts["text"].tolist()
            ),
            "first": lambda: TableEncoder().fit_transform(frame),
            "second": lambda: TableEncoder().fit_transform(frame),
        }.items():
            start = time.perf_counter()
            work()
            print(f"{name}: {time.perf_counter() - start:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parts = {part.__name__: part for part in (accuracy, simulated, speed, encoding)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("--sets", nargs="+", default=[*TEXTS, "cifar10n"])
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    parser.add_argument(
        "--encoder", action=argparse.BooleanOptionalAction, default=True
    )
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--rows", nargs="+", type=int, default=[2000, 20_000, 100_000])
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
