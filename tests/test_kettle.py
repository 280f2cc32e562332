"""`levada kettle`: the usual patterns do what they do in Kettle, and all else is refused by name."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pytest

from harness.databases import Database, on
from harness.installs import REPOSITORY
from harness.levada import Levada, Outcome
from kettle_files import (
    Content,
    Step,
    connection_to,
    filter_rows,
    merge_rows,
    save,
    synchronize,
    system_info,
    table_input,
    table_output,
    writer,
    xml,
)

type Chains = Sequence[Sequence[Step]]

INPUT = table_input("Input", "SELECT id, v, at\nFROM src ORDER BY id; -- all of them")
OLD = table_input("Old", "select id, v from dst order by id", "target")
UPSERT = writer("InsertUpdate", "dst", "id", "!id v")
MERGE = merge_rows("Old", "Input", "id", "v")
MYSQL: dict[str, Content] = {
    "type": "MYSQL",
    "server": "127.0.0.1",
    "port": "1",
    "database": "a",
    "username": "u",
}


class Job:
    """From `src`, which has two rows, to `dst`, which is empty."""

    def __init__(self, levada: Levada, folder: Path, source: Database, target: Database) -> None:
        self.levada, self.folder, self.source, self.target = levada, folder, source, target
        source.execute(
            "CREATE TABLE src (id int NOT NULL PRIMARY KEY, v varchar(9), at int)",
            "INSERT INTO src VALUES (1, 'a', 10), (2, '', 20)",
        )
        target.execute("CREATE TABLE dst (id int, v varchar(9), at int, note varchar(40))")

    def run(self, *chains: Sequence[Step], file: str = "job.ktr") -> list[tuple[object, ...]]:
        connections = {"source": connection_to(self.source), "target": connection_to(self.target)}
        path = save(self.folder / file, chains, connections)
        self.levada.run("kettle", path, "--once", env={"KETTLE_HOME": str(self.folder)}).check()
        return self.target.rows("dst", "id, v")

    def drift(self) -> None:
        self.source.execute(
            "DELETE FROM src WHERE id = 1",
            "UPDATE src SET v = 'b', at = 30 WHERE id = 2",
            "INSERT INTO src VALUES (3, NULL, 30)",
        )


@pytest.fixture
def job(levada: Levada, tmp_path: Path, db: Database, new_db: Callable[[str], Database]) -> Job:
    return Job(levada, tmp_path, db, new_db(db.engine))


@on("sqlite")
def test_table_output_appends(job: Job) -> None:
    assert job.run([INPUT, table_output("dst")]) == [(1, "a"), (2, "")]
    assert job.run([INPUT, table_output("dst")]) == [(1, "a"), (1, "a"), (2, ""), (2, "")]


@on("sqlite")
def test_table_output_with_truncate_replaces(job: Job) -> None:
    job.target.execute("INSERT INTO dst (id) VALUES (5), (5), (2), (2)")
    assert job.run([INPUT, table_output("dst", truncate="Y")]) == [(1, "a"), (2, "")]
    job.drift()
    assert job.run([INPUT, table_output("dst", truncate="Y")]) == [(2, "b"), (3, None)]


@pytest.mark.parametrize(
    ("db", "file"), [("mysql", "job.ktr"), ("postgres", "job.hpl"), ("sqlite", "job.hpl")], indirect=["db"]
)
def test_insert_update_renames_stamps_and_never_deletes(job: Job, file: str) -> None:
    fields: Content = {"field": [{"name": "ID", "rename": "number"}, {"name": "v"}, {"name": "at"}]}
    chain = [
        INPUT,
        Step("Select", "SelectValues", {"fields": fields}),
        Step("Sort", "SortRows", {"unique_rows": "N"}),
        system_info(now="system date (fixed)"),
        Step("Nothing", "Dummy", {}),
        writer("InsertUpdate", "dst", "id=number", "!id=number v !at note=now"),
    ]
    assert job.run(chain, file=file) == [(1, "a"), (2, "")]
    job.drift()
    assert job.run(chain, file=file) == [(1, "a"), (2, "b"), (3, None)]
    assert job.target.rows("dst", "id, at") == [(1, 10), (2, 20), (3, 30)]
    assert all(note.startswith("20") for (note,) in job.target.rows("dst", "note"))


@on("sqlite", "mysql")
def test_update_inserts_nothing_and_delete_deletes_by_key(job: Job) -> None:
    job.target.execute("INSERT INTO dst (id, v) VALUES (1, 'old'), (5, 'own')")
    assert job.run([INPUT, writer("Update", "dst", "id", "v")]) == [(1, "a"), (5, "own")]
    assert job.run([INPUT, writer("Delete", "dst", "id")]) == [(5, "own")]


@on("sqlite", "mysql")
@pytest.mark.parametrize("columns", ["*", "id, v"])
def test_an_incremental_input_reads_only_what_is_new(job: Job, columns: str) -> None:
    chain = [
        table_input("Latest", "SELECT COALESCE(MAX(at), 0) AS latest FROM dst", "target"),
        table_input("Input", f"SELECT {columns} FROM src s WHERE s.at > ? AND id <> 9", lookup="Latest"),
        UPSERT,
    ]
    assert job.run(chain) == [(1, "a"), (2, "")]
    job.target.execute("UPDATE dst SET v = 'own' WHERE id = 1")
    job.source.execute("UPDATE src SET v = 'b', at = 30 WHERE id = 2", "INSERT INTO src VALUES (9, 'no', 30)")
    assert job.run(chain) == [(1, "own"), (2, "b")]


@on("sqlite")
def test_the_cursor_of_a_join_is_the_column_that_its_condition_names(job: Job) -> None:
    job.source.execute("CREATE TABLE born AS SELECT id, CAST(100 - id AS int) AS at FROM src")
    sql = "SELECT s.id, s.v, b.at FROM src s JOIN born b ON b.id = s.id WHERE s.at > ?"
    latest = table_input("Latest", "SELECT MAX(at) FROM dst", "target")
    chain = [latest, table_input("Input", sql), writer("InsertUpdate", "dst", "id", "id v note=v")]
    job.run(chain)
    time.sleep(1.1)
    job.run(chain)
    job.source.execute("UPDATE src SET v = 'b', at = 30 WHERE id = 2")
    assert job.run(chain) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("by_step", [False, True])
def test_of_rows_with_one_key_the_last_in_their_order_wins(job: Job, by_step: bool) -> None:
    job.source.execute("INSERT INTO src VALUES (3, 'middle', 15)")
    sql = "SELECT at - at AS id, v, at FROM src" + ("" if by_step else " ORDER BY at DESC")
    sort = Step("Sort", "SortRows", {"fields": {"field": {"name": "at", "ascending": "N"}}})
    assert job.run([table_input("Input", sql), *([sort] if by_step else []), UPSERT]) == [(0, "a")]


@on("sqlite", "postgres")
def test_merge_rows_with_synchronize_makes_the_tables_equal(job: Job) -> None:
    chains = [[OLD, MERGE], [INPUT, MERGE, synchronize("dst", "id", "!id v")]]
    assert job.run(*chains) == [(1, "a"), (2, "")]
    job.drift()
    assert job.run(*chains) == [(2, "b"), (3, None)]


@on("sqlite")
@pytest.mark.parametrize("deletes", [False, True])
def test_merge_rows_with_filters_does_what_its_branches_do(job: Job, deletes: bool) -> None:
    is_new = filter_rows("New?", "flag", "new", "Output", "Changed?")
    is_changed = filter_rows("Changed?", "flag", "changed", "Update", "Deleted?")
    last = writer("Delete", "dst", "id") if deletes else Step("Nothing", "Dummy", {})
    chains = [
        [OLD, MERGE],
        [INPUT, MERGE, is_new, table_output("dst", ["id", "v", "at"])],
        [is_new, is_changed, writer("Update", "dst", "id", "v")],
        [is_changed, filter_rows("Deleted?", "flag", "deleted"), last],
    ]
    job.run(*chains)
    job.drift()
    assert job.run(*chains) == [*([] if deletes else [(1, "a")]), (2, "b"), (3, None)]
    assert job.target.scalar("SELECT at FROM dst WHERE id = 2") == 20


@on("sqlite")
def test_rows_may_be_copied_to_two_tables_and_a_field_to_two_columns(job: Job) -> None:
    copying = INPUT.but(distribute="N")
    job.run([copying, writer("InsertUpdate", "dst", "id", "id v note=v")], [copying, table_output("other")])
    assert job.target.rows("dst", "id, v, note") == [(1, "a", "a"), (2, "", "")]
    assert job.target.rows("other") == job.source.rows("src")


@on("sqlite", "postgres")
def test_a_trigger_job_may_have_a_branch_for_deletes(job: Job) -> None:
    job.source.execute(
        f"CREATE TABLE log (n {job.source.serial}, number int, op char(1), done int DEFAULT 0)"
    )
    pending = "SELECT 1 AS yes, number FROM log WHERE done = 0 AND op IN ({})"
    mark = writer("Update", "log", "number", "done=yes", name="Mark").but(connection="source")
    look_up = table_input(
        "Row", "SELECT ? AS yes, id AS number, v FROM src WHERE id = ?", execute_each_row="Y"
    )
    chains = [
        [
            table_input("Keys", pending.format("'I', 'U'")),
            look_up,
            writer("InsertUpdate", "dst", "id=number", "id=number v"),
            mark,
        ],
        [
            table_input("Gone", pending.format("'D'")),
            writer("Delete", "dst", "id=number"),
            Step("Mark too", mark.type, mark.settings),
        ],
    ]
    assert job.run(*chains) == [(1, "a"), (2, "")]
    job.drift()
    job.source.execute("INSERT INTO log (number, op) VALUES (1, 'D'), (2, 'U'), (3, 'I')")
    assert job.run(*chains) == [(2, "b"), (3, None)]
    assert job.source.rows("log", "done") == [(1,)] * 3


@on("sqlite")
def test_one_file_may_load_a_table_and_another_keep_it(job: Job) -> None:
    job.run([INPUT, table_output("dst")], file="load.ktr")
    job.drift()
    assert job.run([OLD, MERGE], [INPUT, MERGE, synchronize("dst", "id", "!id v")]) == [(2, "b"), (3, None)]


@pytest.fixture
def translate(levada: Levada, tmp_path: Path) -> Callable[..., Outcome]:
    def run(
        chains: Chains,
        *flags: str,
        source: Mapping[str, Content] = MYSQL,
        env: Mapping[str, str] | None = None,
        disabled: Chains = (),
        **more: Content,
    ) -> Outcome:
        path = save(tmp_path / "job.ktr", chains, {"source": source, "target": MYSQL}, disabled, **more)
        return levada.run(
            "kettle", path, "--print", *flags, env={"KETTLE_HOME": str(tmp_path), **(env or {})}
        )

    return run


def test_variables_come_from_flags_defaults_properties_and_the_environment(
    translate: Callable[..., Outcome], tmp_path: Path
) -> None:
    (tmp_path / ".kettle").mkdir()
    (tmp_path / ".kettle/kettle.properties").write_text("A=file\nB=file\nC=file-${D}\n")
    parameters: Content = [
        {"name": name, "default_value": "" if name == "C" else "default"} for name in "ABC"
    ]
    sql = "SELECT id, v FROM src WHERE v IN ('${A}', '%%B%%', '${C}') OR v LIKE '%%x%%'"
    printed = translate(
        [[table_input("Input", sql), UPSERT]],
        *["--param", "A=flag"],
        env=dict.fromkeys("ABCD", "env"),
        info={"parameters": {"parameter": parameters}},
    ).check()
    assert "('flag', 'default', 'file-env') OR v LIKE '%%x%%'" in printed.stdout


def test_a_param_that_nothing_declares_or_uses_is_warned_of(translate: Callable[..., Outcome]) -> None:
    parameters: Content = [{"name": name, "default_value": "127.0.0.1"} for name in ("DB_HOST", "SPARE")]
    names = ("DB_HSOT", "SPARE", "DB_USER", "ZZZ")
    said = (
        translate(
            [[INPUT, UPSERT]],
            *[word for name in names for word in ("--param", f"{name}=hush")],
            source=MYSQL | {"server": "${DB_HOST}", "username": "${DB_USER}"},
            info={"parameters": {"parameter": parameters}},
        )
        .check()
        .stderr
    )
    unused = "the file does not declare it, and no step that runs uses it"
    assert [line for line in said.splitlines() if "--param" in line] == [
        f"warning: --param DB_HSOT: {unused}; did you mean 'DB_HOST'?",
        f"warning: --param ZZZ: {unused}",
    ]


def test_a_shared_connection_wins_and_what_is_disabled_does_not_count(
    translate: Callable[..., Outcome], tmp_path: Path
) -> None:
    (tmp_path / ".kettle").mkdir()
    shared = {"name": "source", **MYSQL, "database": "shared", "password": "hush"}
    (tmp_path / ".kettle/shared.xml").write_text(xml("sharedobjects", {"connection": shared}))
    printed = translate([[INPUT, UPSERT]], disabled=[[INPUT, Step("Script", "ScriptValueMod", {})]]).check()
    assert "mysql://127.0.0.1:1/shared" in printed.stdout
    assert "hush" not in printed.stdout + printed.stderr


def test_the_range_of_dates_becomes_a_cursor(translate: Callable[..., Outcome]) -> None:
    dates = system_info(since="start date range", until="end date range")
    printed = translate(
        [[dates, table_input("Input", "SELECT * FROM src WHERE at >= ? AND at < ?"), UPSERT]]
    ).check()
    assert "query: SELECT * FROM src\n" in printed.stdout
    assert "cursor: at\n" in printed.stdout


@on("mysql")
@pytest.mark.parametrize("password", ["password", "a long one, of more bytes than the seed has", "é"])
def test_encrypted_passwords_log_in(job: Job, levada: Levada, password: str) -> None:
    number = int.from_bytes(password.encode(), signed=True) ^ 933910847463829827159347601486730416058
    assert password != "password" or f"{number:x}" == "2be98afc86aa7f2e4bb18bd63c99dbdde"
    user = f"u{job.source.home}"
    job.source.execute(
        f"CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{password}'",
        f"GRANT SELECT ON src TO {user}@'127.0.0.1'",
    )
    source = connection_to(job.source) | {"username": user, "password": f"Encrypted {number:x}"}
    path = save(
        job.folder / "job.ktr", [[INPUT, UPSERT]], {"source": source, "target": connection_to(job.target)}
    )
    levada.run("kettle", path, "--once", env={"KETTLE_HOME": str(job.folder)}).check()
    assert len(job.target.rows("dst")) == 2


def select_meta(**meta: str) -> Step:
    return Step("Select", "SelectValues", {"fields": {"meta": {"name": "v", **meta}}})


SYNC = synchronize("dst", "id", "!id v")
PURGE = writer("Delete", "src", "id").but(connection="source")
IS_GONE = filter_rows("Gone?", "flag", "deleted", "Update", "InsertUpdate")
BY_RANGE: Content = {"table": "dst", "key": {"name": "id", "field": "id", "condition": "<"}}
REFUSALS: list[tuple[Chains, str]] = [
    (
        [[INPUT, Step("脚本", "ScriptValueMod", {}), UPSERT]],
        "step '脚本': levada runs no ScriptValueMod step",
    ),
    ([[INPUT, UPSERT], [Step("Alone", "ExecSQL", {})]], "step 'Alone'"),
    ([[INPUT.but(limit="5"), UPSERT]], "step 'Input': it limits"),
    ([[INPUT.but(copies="2"), UPSERT]], "step 'Input': it runs in 2 copies"),
    ([[INPUT.but(sql="SELECT ${NO_SUCH}"), UPSERT]], "NO_SUCH has no value"),
    ([[INPUT.but(sql="SELECT 1; DROP TABLE src"), UPSERT]], "must be one SELECT"),
    ([[INPUT.but(sql="SELECT 'a"), UPSERT]], "never closed"),
    ([[INPUT.but(connection="other"), UPSERT]], "connection 'other'"),
    ([[INPUT, UPSERT], [INPUT, table_output("other")]], "step 'Input': it deals its rows out"),
    ([[INPUT, UPSERT], [OLD, UPSERT]], "it mixes the rows"),
    ([[INPUT, UPSERT, INPUT]], "form a loop"),
    ([[INPUT, Step("Sort", "SortRows", {"unique_rows": "Y"}), UPSERT]], "step 'Sort'"),
    ([[INPUT, select_meta(type="Integer"), UPSERT]], "converts 'v' to Integer"),
    ([[INPUT, select_meta(rename="w"), UPSERT]], "step 'InsertUpdate': no field 'v'"),
    ([[INPUT, system_info(host="Hostname"), UPSERT]], "step 'Info'"),
    ([[INPUT, filter_rows("Filter", "v", "a"), UPSERT]], "step 'Filter'"),
    ([[INPUT, table_output("dst", ignore_errors="Y")]], "step 'Output': it ignores rows"),
    ([[INPUT, UPSERT.but(lookup=BY_RANGE)]], "only by ="),
    ([[INPUT, writer("InsertUpdate", "dst", "id", "v")]], "never finds its own rows"),
    ([[OLD, table_input("Input", "SELECT * FROM src WHERE id = ?"), UPSERT]], "what its ? stands for"),
    ([[OLD.but(sql="SELECT * FROM snapshot"), MERGE], [INPUT, MERGE, SYNC]], "step 'Merge': its reference"),
    ([[OLD.but(sql="SELECT * FROM dst WHERE id < 5"), MERGE], [INPUT, MERGE, SYNC]], "its reference"),
    ([[OLD, MERGE], [INPUT, MERGE, synchronize("dst", "id", "!id v at")]], "does not compare 'at'"),
    ([[OLD, MERGE], [INPUT, MERGE, SYNC.but(order_delete="identical")]], "rows that are 'identical'"),
    ([[OLD, MERGE], [INPUT, MERGE, synchronize("dst", "v", "id v")]], "not that of Merge rows"),
    ([[INPUT, UPSERT, PURGE]], "rows of src that may not have reached dst"),
    ([[INPUT.but(sql="SELECT id, v FROM src JOIN old USING (id)"), UPSERT, PURGE]], "it changes rows of src"),
    (
        [[OLD.but(sql="SELECT id, 'gone' AS v FROM dst"), MERGE], [INPUT, MERGE, UPSERT]],
        "step 'InsertUpdate': it marks the rows that are 'deleted'",
    ),
    (
        [[OLD, MERGE], [INPUT, MERGE, IS_GONE, writer("Update", "dst", "id", "v")], [IS_GONE, UPSERT]],
        "step 'Update': it marks the rows that are 'deleted'",
    ),
    ([[INPUT]], "no step that runs writes a table"),
]


@pytest.mark.parametrize(("chains", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_what_would_change_the_result_is_refused(
    translate: Callable[..., Outcome], chains: Chains, message: str
) -> None:
    refused = translate(chains)
    assert refused.status == 78
    assert message in refused.stderr


def attribute(code: str, value: str) -> dict[str, Content]:
    return {"attributes": {"attribute": {"code": code, "attribute": value}}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "ORACLE"}, "it is to ORACLE"),
        ({"access": "JNDI"}, "JNDI"),
        ({"password": "Encrypted xyz"}, "password is damaged"),
        ({"server": "${A}"}, "defined by itself"),
        (attribute("SQL_CONNECT", "SET time_zone = '+08:00'"), "runs SQL on connecting"),
        (attribute("EXTRA_OPTION_MYSQL.sslMode", "VERIFY_IDENTITY"), "--set source.tls_ca"),
    ],
)
def test_so_is_such_a_connection(
    translate: Callable[..., Outcome], change: dict[str, Content], message: str
) -> None:
    refused = translate([[INPUT, UPSERT]], source=MYSQL | change, env={"A": "${A}${A}"})
    assert refused.status == 78
    assert message in refused.stderr


def test_so_are_error_handling_and_an_append_without_end(
    levada: Levada, translate: Callable[..., Outcome], tmp_path: Path
) -> None:
    handling: Content = {"error": {"source_step": "InsertUpdate", "is_enabled": "Y"}}
    assert (
        "step 'InsertUpdate': it sends" in translate([[INPUT, UPSERT]], step_error_handling=handling).stderr
    )
    translate([[INPUT, table_output("dst")]]).check()
    assert (
        "add --once" in levada.run("kettle", tmp_path / "job.ktr", env={"KETTLE_HOME": str(tmp_path)}).stderr
    )


def test_a_file_reads_the_same_however_it_was_saved(levada: Levada, tmp_path: Path) -> None:
    text = (REPOSITORY / "examples/students/students.ktr").read_text()

    def printed(content: bytes) -> Outcome:
        (tmp_path / "job.ktr").write_bytes(content)
        return levada.run("kettle", tmp_path / "job.ktr", "--print", env={"KETTLE_HOME": str(tmp_path)})

    clean = printed(text.encode()).check().stdout
    assert "log_done: 已处理" in clean
    for content in [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        text.encode("ascii", "xmlcharrefreplace").rstrip(),
    ]:
        assert printed(content).check().stdout == clean
    assert "is not UTF-8" in printed(text.encode("gbk")).stderr
    assert "it is not XML" in printed(text.encode()[:-40]).stderr
    assert "it is a <job>" in printed(b"<job/>").stderr
