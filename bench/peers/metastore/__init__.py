"""The metastore of Hive 2.3.9, stored in Derby: binary Thrift on loopback, with no authentication."""

from pathlib import Path

from bench.peers import _java


def server(port: int, directory: Path) -> list[str]:
    properties = {
        "java.io.tmpdir": directory,
        "derby.system.home": directory,
        "derby.system.durability": "test",
        "javax.jdo.option.ConnectionURL": "jdbc:derby:data;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.try.direct.sql": "false",
        "hive.metastore.warehouse.dir": f"file://{directory}/warehouse",
    }
    small = ["-Xms128m", "-Xmx512m", "-XX:TieredStopAtLevel=1"]
    return [*_java("metastore", properties), *small, "Metastore", str(port)]
