import asyncio
import shlex
import socket
import ssl
from uuid import UUID

import pytest
from cryptography.hazmat.primitives.serialization import pkcs12
from typer.testing import CliRunner

from hub.catalog import secrets
from hub.cli.main import app
from hub.db.database import Database
from hub.entities.session import THE_HUB, Session
from hub.errors import Conflict, NotFound, Unavailable
from hub.workflows import spark_files
from tests.support.hive import Fabric
from tests.support.hubs import Api, Hub, Refusal

SET = "mutation($name: String!) { setSecret(input: {name: $name, value: $name}) { id } }"
WHO = "{ viewer { name } }"


@pytest.fixture(scope="module")
def own(short_folder, new_database_url):
    hub = Hub(short_folder / "administered", new_database_url()).start()
    yield hub
    hub.stop()


def administer(hub, line):
    environment = {"WEFT_HOME": str(hub.home), "WEFT_DATABASE_URL": hub.database_url}
    result = CliRunner().invoke(app, ["admin", *shlex.split(line)], env=environment, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def actions(hub):
    return [row[0] for row in hub.sql("SELECT action FROM facts ORDER BY position")]


def test_every_secret_opens_wherever_a_rotation_stops(own, monkeypatch, tmp_path):
    key_file, made = own.home / "secret.key", {}

    def add():
        name = f"secret_{len(made)}"
        made[name] = UUID(own.admin(SET, name=name)["id"])

    async def opened(file):
        database = Database(own.database_url)
        try:
            async with Session(database, THE_HUB).read() as tx:
                return [await secrets.Secrets(file).unseal(tx, one) for one in made.values()]
        finally:
            await database.close()

    add()
    add()
    (first_key := tmp_path / "first.key").write_text(key_file.read_text())
    store = secrets._store

    async def store_and_die(*arguments):
        await store(*arguments)
        raise RuntimeError

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(secrets, "_store", store_and_die)
        administer(own, "rotate-key --forget-old")
    add()
    assert len(own.sql("SELECT DISTINCT key_id FROM secret_values")) == 2
    assert asyncio.run(opened(key_file)) == list(made)

    administer(own, "rotate-key")
    assert len(key_file.read_text().split()) == 3
    administer(own, "rotate-key --forget-old")
    add()
    assert len(key_file.read_text().split()) == len(own.sql("SELECT DISTINCT key_id FROM secret_values")) == 1
    assert asyncio.run(opened(key_file)) == list(made)
    with pytest.raises(Unavailable):
        asyncio.run(opened(first_key))
    assert (key_file.stat().st_mode & 0o777, actions(own).count("key_rotated")) == (0o600, 2)


def test_the_authority_changes_without_shutting_out_a_client_that_kept_up(own):
    fabric = Fabric(own)

    def given():
        query = "query($name: String!) { fabric(name: $name) { metastoreCertificate } }"
        return own.admin(query, name=fabric.name)["metastoreCertificate"]

    def connect(trusted):
        with socket.create_connection(("127.0.0.1", fabric.port)) as plain:
            ssl.create_default_context(cadata=trusted).wrap_socket(plain, server_hostname="localhost").close()

    old = given()
    with pytest.raises(Conflict):
        administer(own, "rotate-authority --finish")
    administer(own, "rotate-authority")
    both = given()
    connect(old)
    connect(both)
    store = pkcs12.load_pkcs12(spark_files._trust_store(both), spark_files._TRUST_STORE_PASSWORD.encode())
    assert len(store.additional_certs) == 2
    administer(own, "rotate-authority --finish")
    assert both == old + given()
    connect(both)
    with pytest.raises(ssl.SSLCertVerificationError):
        connect(old)


def test_an_admin_gets_back_in_without_a_restart(own):
    earlier = own.admin
    (own.home / "admin.token").unlink()
    administer(own, "recover")
    assert own.admin(WHO) == earlier(WHO) == {"name": "admin"}
    administer(own, "recover --revoke")
    with pytest.raises(Refusal, match="UNAUTHENTICATED"):
        earlier(WHO)

    user = own.new_user()
    own.admin("mutation($id: ID!) { deleteEntity(entity: $id) { id } }", id=user.id)
    token = next(word for word in administer(own, f"recover {user.name}").split() if word.startswith("weft_"))
    assert Api(own, token).do("CreateUser", name="made_by_the_recovered")
    assert actions(own).count("access_recovered") == 3
    with pytest.raises(NotFound):
        administer(own, "recover nobody")
    assert own.cli("check").returncode == 0
