"""The examples in examples/students, run as their README says."""

import pytest

from harness.databases import MySqlDatabase, on
from harness.installs import REPOSITORY
from harness.levada import Levada

FOLDER = REPOSITORY / "examples/students"
COLUMNS = "学号, 姓名, 性别, 班级, 年龄, 成绩, 身高, 手机, 插入时间, 更新时间"

pytestmark = on("mysql")


def check_two_runs(
    levada: Levada, db: MySqlDatabase, *command: object, left_behind: tuple[int, ...] = ()
) -> None:
    arguments = [*map(str, command), "--once"]
    levada.run(*arguments, env={"STUDENTS": db.url()}).check()
    before = db.rows("student_cdc")
    assert db.rows("student_cdc_sync", COLUMNS) == before
    own_ids = set(db.query("SELECT id, 学号 FROM student_cdc_sync WHERE 学号 IN (1, 2)"))

    db.server.run_script(FOLDER / "changes.sql", db.home)
    levada.run(*arguments, env={"STUDENTS": db.url()}).check()
    expected = sorted(db.rows("student_cdc") + [row for row in before if row[0] in left_behind])
    assert db.rows("student_cdc_sync", COLUMNS) == expected
    assert own_ids < set(db.rows("student_cdc_sync", "id, 学号"))
    assert db.scalar("SELECT count(*) FROM student_cdc_sync WHERE 导入时间 LIKE '20__-__-__%'") == len(
        expected
    )


@pytest.mark.parametrize("way", ["timestamps", "triggers", "snapshots", "binlog"])
def test_each_way_ends_equal(levada: Levada, db: MySqlDatabase, way: str) -> None:
    db.server.run_script(FOLDER / "tables.sql", db.home)
    file = FOLDER / f"{way}.yaml"
    check_two_runs(levada, db, "run", file, left_behind=(4, 6) if way == "timestamps" else ())
    if way == "timestamps":
        assert levada.run("verify", file, env={"STUDENTS": db.url()}).status == 1
        levada.run("verify", file, "--repair", env={"STUDENTS": db.url()})
    levada.run("verify", file, env={"STUDENTS": db.url()}).check()
    assert db.rows("student_cdc_sync", COLUMNS) == db.rows("student_cdc")


def test_the_transformation_runs_on_the_hand_built_log(levada: Levada, db: MySqlDatabase) -> None:
    for script in ["tables.sql", "hand_built_log.sql"]:
        db.server.run_script(FOLDER / script, db.home)
    where = ["--param", f"DB_PORT={db.server.port}", "--param", f"DB_NAME={db.home}"]
    check_two_runs(levada, db, "kettle", FOLDER / "students.ktr", *where)
    assert db.rows("cdc_opt_log", "学号, 处理标志") == [(number, "已处理") for number in [2, 4, 7, 8]]
