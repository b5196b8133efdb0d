import sys
from contextlib import closing

import pytest

from tests.sources.samples import ME, mail
from tests.support.dovecot import PASSWORD, Dovecot

pytestmark = pytest.mark.imap


@pytest.fixture
def dovecot(box):
    box.env["MAIL_PASSWORD"] = PASSWORD
    with closing(Dovecot()) as server:
        server.start()
        yield server


async def add(sources, port, scheme="imap", **options):
    location = f"{scheme}://{ME.replace('@', '%40')}@127.0.0.1:{port}"
    await sources.add("mail", "imap", location, options={"password_env": "MAIL_PASSWORD"} | options)


async def test_mail_comes_once_and_stays_unread(sources, dovecot):
    dovecot.put("INBOX", *(mail(f"Number {n}") for n in range(30)), mail("Forged", sender=ME))
    dovecot.put("Envoy&AOk-s", mail("Paid", sender=ME))
    await add(sources, dovecot.port)
    row = await sources.run("mail")
    assert (row["error"], row["faults"], row["added"]) == (None, [], 32)
    assert await sources.own() == [f"{ME}: Paid"]
    assert (await sources.run("mail"))["added"] == 0
    dovecot.put("INBOX", mail("Later"))
    assert (await sources.run("mail"))["added"] == 1
    assert (dovecot.unread("INBOX"), dovecot.unread("Envoy&AOk-s")) == (32, 1)
    assert (await sources.read("later.eml", mail("Later")))["added"] == 0


async def test_a_folder_that_was_made_again_is_read_again(sources, dovecot):
    dovecot.put("B&APw-ro", mail("One"), mail("Two"))
    await add(sources, dovecot.port, folders=["Büro", "INBOX", "Missing"])
    row = await sources.run("mail")
    assert (row["added"], row["faults"]) == (2, ["there is no folder Missing"])
    dovecot.delete("B&APw-ro")
    dovecot.put("B&APw-ro", mail("Three"), mail("One"))
    assert (await sources.run("mail"))["added"] == 1


async def test_tls_needs_a_certificate_that_is_trusted(sources, dovecot):
    dovecot.put("INBOX", mail("Hello"))
    await add(sources, dovecot.tls_port, "imaps")
    assert "certificate verify failed" in (await sources.run("mail"))["error"]
    for scheme, port in (("imaps", dovecot.tls_port), ("imap", dovecot.port)):
        await add(sources, port, scheme, ca_file=str(dovecot.certificate))
        row = await sources.run("mail")
        assert (row["error"], row["events"]) == (None, 1)


async def test_a_password_comes_from_the_keychain_and_a_wrong_one_is_named(sources, dovecot, box):
    await add(sources, dovecot.port, password_env="NO_SUCH_VARIABLE")
    assert "NO_SUCH_VARIABLE is not set" in (await sources.run("mail"))["error"]
    box.env["MAIL_PASSWORD"] = "wrong"
    await add(sources, dovecot.port)
    assert "refused: [AUTHENTICATIONFAILED]" in (await sources.run("mail"))["error"]
    if sys.platform == "linux":
        tool = sources.write("bin/secret-tool", f'#!/bin/sh\n[ "$5" = {ME} ] && echo "{PASSWORD}"')
        tool.chmod(0o755)
        box.env["PATH"] = f"{tool.parent}:{box.env['PATH']}"
        await add(sources, dovecot.port, password_env="")
        assert (await sources.run("mail"))["error"] is None
