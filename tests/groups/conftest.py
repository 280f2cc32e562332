"""The fixture `group`, whose sink the mark `into(...)` names."""

import shutil
import uuid

import pytest

from harness.groups import Destination, Group, numbers_in
from harness.published import files_in


def into(*sinks):
    return pytest.mark.parametrize("destination", sinks, indirect=True)


@pytest.fixture
def destination(request, kafka, new_db, tmp_path):
    kind = getattr(request, "param", "disk")
    folder = tmp_path / "out"
    if kind == "disk":
        return Destination(f"file:{folder}?format=json", lambda: numbers_in(files_in(folder)))
    if kind == "kafka":
        # Paused members of another test must not hold up this one's checkpoints.
        topic = f"out-{uuid.uuid4().hex[:8]}"
        url = kafka.url(topic, format="json", checkpoint_topic=f"{topic}-checkpoints")
        return Destination(url, lambda: [record["n"] for record in kafka.records(topic)])
    if kind == "s3":
        server = request.getfixturevalue("minio")
        path = f"{server.create_bucket()}/out"

        def download():
            shutil.rmtree(folder, ignore_errors=True)
            server.download(path, folder)
            return numbers_in(files_in(folder))

        return Destination(server.url(path, format="json"), download)
    # The table has no key, so a record that came twice would be there twice.
    database = new_db(kind)
    return Destination(database.url(table="copy"), lambda: [n for (n,) in database.rows("copy", "n")])


@pytest.fixture
def group(levada, kafka, destination):
    yield Group(levada, kafka, destination)
    levada.close()  # A database is not dropped while a paused member has a lock in it.
