from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.core import services
from memory import Space, StoreError
from memory.index.catalog import Catalog
from memory.spaces import transcripts
from memory.spaces.transcripts import SEGMENT_CHARS, Message
from tests.support.harness import Rosemary

ADA = Space.person("ada")


def texts(catalog):
    return [item.text for item in transcripts.read(catalog, ADA, "s", [ADA]).items]


def test_an_append_sends_one_segment_however_long_the_history(bucket, s3_network, tmp_path):
    catalog = Catalog(tmp_path, None, backend=bucket)
    transcripts.add(catalog, ADA, "s", [Message(f"{n} " + "word " * 200) for n in range(1000)])
    before = s3_network.sent
    transcripts.add(catalog, ADA, "s", [Message("One more")])
    assert s3_network.sent - before < 2 * SEGMENT_CHARS < before / 10


def test_reading_many_items_asks_about_their_file_once(bucket, s3_network, tmp_path):
    catalog = Catalog(tmp_path, None, backend=bucket)
    transcripts.add(catalog, ADA, "s", [Message(f"Message {n}") for n in range(50)])
    before = s3_network.requests.total()
    assert len(texts(catalog)) == 50
    assert s3_network.requests.total() - before < 10


def test_a_write_whose_answer_is_lost_is_not_made_twice(bucket, s3_network, tmp_path):
    catalog = Catalog(tmp_path, None, backend=bucket)
    transcripts.add(catalog, ADA, "s", [Message("One")])
    s3_network.lose_answer_to = b"PUT"
    transcripts.add(catalog, ADA, "s", [Message("Two")])
    assert s3_network.lose_answer_to is None
    assert texts(catalog) == ["One", "Two"]


def test_a_listing_goes_past_one_page(bucket):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: bucket.write(f"users/u{n}/a", b"x", None), range(1010)))
    assert len(bucket.list_versions("users")) == len(bucket.list_folders("users")) == 1010


def test_encryption_is_asked_for(bucket, s3, monkeypatch):
    monkeypatch.setenv("ROSEMARY_S3_ENCRYPTION", "AES256")
    services.open_storage(str(bucket)).write("a", b"tea", None)
    found = s3.client().get_object(Bucket="memory", Key=f"{str(bucket).split('/')[-1]}/a")
    assert (found["ServerSideEncryption"], found["Body"].read()) == ("AES256", b"tea")


def test_a_bucket_with_versioning_is_noticed(bucket, s3):
    s3.client().create_bucket(Bucket="versioned")
    enabled = {"Status": "Enabled"}
    s3.client().put_bucket_versioning(Bucket="versioned", VersioningConfiguration=enabled)
    assert services.open_storage("s3://versioned").keeps_history()
    assert not bucket.keeps_history()


def test_wrong_keys_and_a_missing_bucket_are_named(bucket, monkeypatch):
    with pytest.raises(StoreError, match="bucket does not exist"):
        services.open_storage("s3://absent").read("FORMAT")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(StoreError, match="AWS_ACCESS_KEY_ID"):
        services.open_storage(str(bucket)).read("FORMAT")


def test_memory_moves_to_s3_and_back(s3, tmp_path):
    env = s3.env()
    remote = env["ROSEMARY_STORAGE"]
    rosemary = Rosemary(tmp_path / "home", env | {"ROSEMARY_STORAGE": None})
    rosemary.run("chat", input="My wombat is Gus\n")
    assert "verified" in rosemary.run("move-storage", remote).stdout
    assert "Copied 0 of" in rosemary.run("move-storage", remote).stdout

    rosemary.env["ROSEMARY_STORAGE"] = remote
    assert "Gus" in rosemary.run("search", "wombat", "--user", "operator").stdout
    assert "is not in use" in rosemary.run("doctor", check=False).stdout
    rosemary.run("chat", input="My gerbil is Flo\n")
    assert rosemary.run("move-storage", f"{remote}/inside", check=False).returncode

    rosemary.env["ROSEMARY_STORAGE"] = None  # A machine that was never told of the move.
    assert "newer files" in rosemary.run("move-storage", remote, check=False).stderr

    rosemary.env["ROSEMARY_STORAGE"] = remote
    rosemary.run("move-storage", "local")
    rosemary.env["ROSEMARY_STORAGE"] = None
    assert "Flo" in rosemary.run("search", "gerbil", "--user", "operator").stdout
