"""The servers that stand in for the examples' hosts. Each starts when an example first needs it."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property

from harness.hdfs_cluster import HdfsCluster
from harness.kafka_server import KafkaServer
from harness.metastore import StandInMetastore
from harness.minio_server import MinioServer
from harness.mysql_server import MySqlServer
from harness.postgres_server import PostgresServer
from harness.processes import wait_until
from harness.schema_registry import SchemaRegistry
from manual import samples


class Servers(ExitStack):
    @cached_property
    def mysql(self) -> MySqlServer:
        return self.enter_context(MySqlServer(gtid=True))

    @cached_property
    def mysql_target(self) -> MySqlServer:
        return self.enter_context(MySqlServer("mariadb"))

    @cached_property
    def postgres(self) -> PostgresServer:
        return self.enter_context(PostgresServer())

    @cached_property
    def kafka(self) -> KafkaServer:
        return self.enter_context(KafkaServer())

    @cached_property
    def minio(self) -> MinioServer:
        return self.enter_context(MinioServer())

    @cached_property
    def hdfs(self) -> HdfsCluster:
        return self.enter_context(HdfsCluster())

    @cached_property
    def registry(self) -> SchemaRegistry:
        return self.enter_context(SchemaRegistry())

    @cached_property
    def metastore(self) -> StandInMetastore:
        return self.enter_context(StandInMetastore())

    def renew_mysql(self, server: MySqlServer, database: str) -> None:
        server.reset_session()
        server.execute(
            f"DROP DATABASE IF EXISTS {database}", f"CREATE DATABASE {database}", f"USE {database}"
        )
        if database in ("school", "student_cdc"):
            server.run_script(samples.students(), database)
        elif server is not self.__dict__.get("mysql_target"):
            server.execute(*samples.shop("mysql"))

    def admit_to_mysql(self, server: MySqlServer, user: str) -> None:
        for host in ("%", "localhost"):
            account = f"'{user}'@'{host}'"
            server.execute(
                f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{samples.PASSWORD}'",
                f"GRANT ALL ON *.* TO {account}",
            )

    def renew_postgres(self, database: str, user: str, is_read: bool) -> None:
        with self.postgres.connect() as connection:
            if not connection.run("SELECT 1 FROM pg_roles WHERE rolname = :user", user=user):
                connection.run(f"CREATE ROLE {user} LOGIN SUPERUSER")
        self.postgres.execute(
            f"DROP DATABASE IF EXISTS {database} WITH (FORCE)", f"CREATE DATABASE {database}"
        )
        with self.postgres.connect(database) as connection:
            for statement in samples.shop("postgres") * is_read:
                connection.run(statement)

    def delete_topics(self, chosen: Callable[[str], bool]) -> None:
        def remaining() -> list[str]:
            return [name for name in self.kafka.topics() if chosen(name) and not name.startswith("__")]

        for name in remaining():
            self.kafka.delete_topic(name)
        wait_until(lambda: not remaining(), "the topics to go")
