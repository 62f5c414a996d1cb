"""Encoders: tiny ones with random weights, and under the mark `download` real ones."""

import json
import shutil
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from typer.testing import CliRunner

import alphacut
from alphacut import InputError
from alphacut.cli._app import app
from alphacut.columns.items import _cache, _embeddings, _encoders
from alphacut.preprocessing import TableEncoder, mark_items

pytest.importorskip("sentence_transformers")

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def encoded(tmp_path, monkeypatch):
    """Every item that reaches an encoder, with an empty cache."""
    monkeypatch.setenv("ALPHACUT_CACHE", str(tmp_path / "cache"))
    _cache._memory.cache_clear()
    seen = []

    def embed(encoder, items):
        seen.extend(items)
        return _encoders.embed(encoder, items)

    monkeypatch.setattr(_embeddings, "embed", embed)
    return seen


def text_encoder(folder, reviews, seed=0):
    import torch
    import transformers

    torch.manual_seed(seed)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    words += sorted(set(" ".join(reviews["post"]).split()))
    vocab = {word: place for place, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(words), intermediate_size=8, **SIZES
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def image_encoder():
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.ViTConfig(
        image_size=16, patch_size=8, intermediate_size=8, **SIZES
    )
    transformers.ViTModel(config).save_pretrained("vit")
    settings = {"image_processor_type": "ViTImageProcessor", "size": 16}
    Path("vit/preprocessor_config.json").write_text(json.dumps(settings))
    return "vit"


@pytest.fixture
def photos():
    """Red discs and blue squares, in a folder that is not the working one."""
    rng = np.random.default_rng(0)
    Path("data/img").mkdir(parents=True)
    shapes = ["disc", "square"] * 20
    for row, shape in enumerate(shapes):
        image = Image.fromarray(rng.integers(200, 256, (48, 48, 3), np.uint8))
        box, draw = (
            (np.tile(rng.integers(0, 16, 2), 2) + np.array([0, 0, 30, 30])).tolist(),
            ImageDraw.Draw(image),
        )
        draw.ellipse(box, "red") if shape == "disc" else draw.rectangle(box, "blue")
        image.save(f"data/img/{row}.png")
    table = pd.DataFrame(
        {"file": [f"img/{row}.png" for row in range(40)], "shape": shapes}
    )
    table.to_csv("data/t.csv", index=False)
    return table


def command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_embeddings_are_the_librarys(reviews):
    from sentence_transformers import SentenceTransformer

    frame = mark_items(
        reviews[["post"]], text="post", encoder=text_encoder("bert", reviews)
    )
    ours = TableEncoder().fit_transform(frame)[:, -16:].toarray()
    np.testing.assert_allclose(
        ours, SentenceTransformer("bert").encode(reviews["post"].tolist()), atol=1e-5
    )


@pytest.mark.parametrize("no_cache", [False, True])
def test_each_distinct_text_is_encoded_once(reviews, encoded, no_cache):
    twice = pd.concat([reviews, reviews])
    options = {"label": "topic", "encoder": text_encoder("bert", reviews)}
    for _ in range(2):
        alphacut.fit(twice, text="post", no_cache=no_cache, **options)
        assert sorted(encoded) == sorted(set(reviews["post"]))
    files = list(Path("cache").rglob("*"))
    assert len(files) == 2 * (not no_cache)
    assert not any(stat.S_IMODE(file.stat().st_mode) & 0o077 for file in files)


@pytest.mark.parametrize("start", [0, 9000])
def test_a_damaged_cache_is_rebuilt(reviews, encoded, start):
    frame = mark_items(
        reviews[["post"]], text="post", encoder=text_encoder("bert", reviews)
    )
    before = TableEncoder().fit_transform(frame).toarray()
    [file] = Path("cache").rglob("*.sqlite")
    data = bytearray(file.read_bytes())
    data[start::61] = b"x" * len(data[start::61])
    file.write_bytes(data)
    np.testing.assert_allclose(
        TableEncoder().fit_transform(frame).toarray(), before, atol=1e-5
    )
    encoded.clear()
    TableEncoder().fit_transform(frame)
    assert not encoded


def test_a_model_finds_its_encoder_again_and_refuses_another(reviews):
    fitted = alphacut.fit(
        reviews, label="topic", encoder=text_encoder("bert", reviews), score=False
    )
    fitted.save("m.alphacut")
    before = alphacut.predict("m.alphacut", reviews)
    shutil.move("bert", "moved")
    with pytest.raises(InputError, match="no folder"):
        alphacut.predict("m.alphacut", reviews)
    pd.testing.assert_frame_equal(
        alphacut.predict("m.alphacut", reviews, encoder="moved"), before
    )
    text_encoder("bert", reviews, seed=1)
    with pytest.raises(InputError, match="is a different one"):
        alphacut.predict("m.alphacut", reviews)


def test_an_encoders_own_code_never_runs(reviews):
    Path(text_encoder("bert", reviews), "own.py").write_text("open('ran', 'w')")
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]
    Path("bert/modules.json").write_text(json.dumps(modules))
    with pytest.raises(InputError, match="never run"):
        alphacut.fit(reviews, label="topic", encoder="bert")
    assert not Path("ran").exists()


def test_no_network_and_no_extra_name_the_remedy(reviews, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(InputError, match=r"no route.*give --encoder a folder"):
        alphacut.fit(reviews, label="topic", encoder="some/encoder")
    monkeypatch.setattr(_encoders, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pretrained extra"):
        alphacut.fit(reviews, label="topic", encoder="some/encoder")


def test_images_go_from_paths_to_a_model_a_sheet_and_a_page(photos, image_encoder):
    flipped = photos.assign(shape=["square", *photos["shape"][1:]])
    flipped.to_csv("data/t.csv", index=False)
    options = "data/t.csv --label shape --id file --image file --encoder vit"
    command(f"audit {options} -o sheet.csv --report page.html")
    sheet = pd.read_csv("sheet.csv")
    assert sheet["file"][sheet["rank"] == 1].tolist() == ["img/0.png"]
    assert "data:image/jpeg" in Path("page.html").read_text("utf-8")
    command(f"fit {options} -o m.alphacut --no-score")
    shutil.move("data", "elsewhere")
    command("predict m.alphacut elsewhere/t.csv -o out.csv")
    assert pd.read_csv("out.csv")["prediction"].tolist() == photos["shape"].tolist()


@pytest.mark.parametrize("problem", ["there is no file", "damaged"])
def test_a_bad_image_is_named_by_its_line(photos, image_encoder, problem):
    file = Path("data/img/20.png")
    file.write_bytes(b"not a picture") if problem == "damaged" else file.unlink()
    with pytest.raises(InputError, match=problem) as caught:
        alphacut.fit("data/t.csv", label="shape", image="file", encoder=image_encoder)
    assert (caught.value.row, caught.value.column) == (22, "file")


def test_a_cluster_does_the_encoding(photos, image_encoder, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(_embeddings, "embed", _encoders.embed)
    in_turn = []
    monkeypatch.setattr(
        _embeddings, "_in_turn", lambda _, __, items: in_turn.extend(items) or ()
    )
    with LocalCluster(
        n_workers=1, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        command(
            f"fit data/t.csv --label shape --image file --encoder {image_encoder} "
            f"--scheduler {cluster.scheduler_address} -o m.alphacut --no-score"
        )
    assert (
        alphacut.predict("m.alphacut", "data/t.csv")["prediction"].tolist()
        == photos["shape"].tolist()
    )
    assert not in_turn


@pytest.mark.download
def test_minilm_knows_words_that_training_never_saw(reviews):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    alphacut.fit(reviews, label="topic", encoder=name, score=False).save("m.alphacut")
    new = pd.DataFrame({"post": ["delicious lasagne", "football championship"]})
    assert alphacut.predict("m.alphacut", new)["prediction"].tolist() == [
        "food",
        "sport",
    ]


@pytest.mark.download
def test_the_default_image_encoder_tells_shapes_apart(photos):
    fitted = alphacut.fit("data/t.csv", label="shape", image="file")
    assert fitted.scores["value"].iloc[0] == 1
