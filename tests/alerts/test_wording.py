"""Whatever a job's error says, it stays text."""

import email
import email.policy
import re
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.errors import Invalid
from hub.jobs.alerts import wording
from hub.jobs.alerts.model import AlertTrigger
from hub.outbound import addresses

PIECES = [
    "\r\n",
    "\n.\n",
    "\r",
    "\x85",
    "\u2028",
    "\u202e",
    "\x1b[2J",
    "Bcc: x@example.org",
    "Run: http://x",
    "```",
]
PIECES += ["<!channel>", "<@U1>", "@here", "<b>", "&lt;", "=?utf-8?q?=0D=0A?=", "größe 表", "\x00"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)


def notice(task, error):
    about = ("ann", AlertTrigger.JOB_FAILED, datetime.now(UTC), "shop/nightly", None, "prod", 7, "failed")
    return wording.Notice(uuid4(), 1, *about, task, error, "http://hub/monitor/runs/7", False)


def as_received(task, error):
    sent = wording.as_mail(notice(task, error), "weft@example.com", "ann@example.com").as_bytes()
    assert sent.isascii() and max(map(len, sent.split(b"\r\n"))) <= 998
    return email.message_from_bytes(sent, policy=email.policy.default)


@given(texts, texts)
def test_no_task_or_error_adds_a_header_a_field_or_a_control_character(task, error):
    message = as_received(task, error)
    assert message.keys() == as_received("t", "e").keys()
    assert message["Subject"] == "[Weft] shop/nightly failed on prod (run 7)"
    assert message.get_content_type() == "text/plain"
    lines = message.get_content().splitlines()
    assert [line for line in lines if line.startswith("Run:")] == ["Run: http://hub/monitor/runs/7"]
    assert not re.search("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202e]", "".join(lines))


@given(texts, texts)
def test_no_task_or_error_mentions_anyone_or_leaves_its_block_in_a_chat(task, error):
    document = wording.as_document(notice(task, error))
    assert (document["task"], document["error"]) == (task, error)
    _, _, block = document["text"].partition("\n```\n")
    assert not re.search("[<>`]|@(?!\u200b)|&(?!amp;|lt;|gt;)", block.removesuffix("\n```"))


def test_a_long_error_is_cut():
    assert len(as_received("t", "é" * 100_000).get_content()) < 4500
    assert len(wording.as_document(notice("t", "x" * 100_000))["text"]) < 1200


@pytest.mark.parametrize(
    "address",
    [
        *(
            "",
            "ann",
            "a@b.c\n",
            "a@b.c\r\nBcc: d@e.f",
            "a@b.c, d@e.f",
            "Ann <a@b.c>",
            "a%e.f@b.c",
            "e.f!a@b.c",
        ),
        *(
            '"a@e.f"@b.c',
            "a@e.f@b.c",
            "=?utf-8?q?a?=@b.c",
            "ä@b.c",
            "a@\u212a.c",
            "a@[127.0.0.1]",
            "a" * 300 + "@b.c",
        ),
    ],
)
def test_what_could_reach_another_mailbox_is_no_address(address):
    with pytest.raises(Invalid, match="NAME@DOMAIN"):
        addresses.normalize_address(address)


def test_a_rule_covers_its_own_domain_or_address_and_no_other():
    rules = [addresses.normalize_rule(rule) for rule in ("Example.com", "OnCall@example.org")]
    asked = [
        "o'n+x@EXAMPLE.com",
        "onCall@example.org",
        "a@example.org",
        "a@x.example.com",
        "a@badexample.com",
    ]
    allowed = [addresses.is_allowed(addresses.normalize_address(address), rules) for address in asked]
    assert allowed == [True, True, False, False, False]
