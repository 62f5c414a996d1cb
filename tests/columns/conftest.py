import numpy as np
import pandas as pd
import pytest

WORDS = {
    "food": ["pasta", "soup", "bread", "salad", "curry", "cheese"],
    "sport": ["goal", "tennis", "match", "coach", "league", "sprint"],
}
FILLER = ["the", "was", "today", "very", "and", "my", "we", "saw", "new", "one"]


@pytest.fixture
def reviews():
    """Simulated sentences, each with two words of its topic among common ones."""
    rng = np.random.default_rng(0)
    topics = rng.choice(list(WORDS), 200)
    texts = [
        " ".join(rng.permutation([*rng.choice(WORDS[t], 2), *rng.choice(FILLER, 5)]))
        for t in topics
    ]
    return pd.DataFrame({"post": texts, "topic": topics})


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
