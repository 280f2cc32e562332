"""An answer that breaks off amid its headers is no answer, although it starts with 200 OK."""

from dataclasses import replace

import pytest

from harness.http_gate import HttpGate


def cutting_first(kind, cut):
    """A rule that cuts the first good answer to a listing, a GET or a HEAD, and notes that in `cut`."""

    def rule(request):
        answer = request.send()
        is_wanted = kind == ("list" if "list-type=" in request.path else request.method)
        if cut or not is_wanted or answer.status >= 300:
            return answer
        cut.append(str(request))
        return replace(answer, cut_after_lines=1)

    return rule


@pytest.mark.parametrize(
    ("sink", "kind"),
    [("files", "list"), ("files", "GET"), ("files", "HEAD"), ("hudi", "list"), ("hudi", "GET")],
)
def test_a_cut_answer_is_not_taken_for_an_empty_one(levada, minio, tmp_path, sink, kind):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.csv").write_text("id\n1\n2\n")
    source, path = f"file:{tmp_path}/in/", f"{minio.create_bucket()}/out"
    cuts_of_writer, cuts_of_reader = [], []
    with HttpGate(minio.port) as gate:
        url = (
            "hudi:" + minio.url(path, gate.port)
            if sink == "hudi"
            else minio.url(path, gate.port, format="json")
        )
        levada.once(source, "--to", url)
        (tmp_path / "in/2.csv").write_text("id\n3\n")
        gate.rule = cutting_first(kind, cuts_of_writer)
        levada.once(source, "--to", url)
        gate.rule = cutting_first(kind, cuts_of_reader)
        records = levada.run("run", "--once", "--from", url).check().records
    assert sorted(record.get("after", record)["id"] for record in records) == [1, 2, 3]
    assert cuts_of_writer or cuts_of_reader
