"""Metrics and logs."""

import json
import logging

from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from bot.access import people, tokens
from bot.jobs import runner
from config.logs import RedactingFormatter
from memory import meter


def scrape(identity):
    headers = {"Authorization": f"Bearer {tokens.issue_token(identity)}"}
    return Client(headers=headers).get("/metrics")


def test_only_an_operator_gets_the_metrics(ada):
    assert Client().get("/metrics").status_code == 401
    assert scrape(ada.identity).status_code == 403


def test_the_metrics_count_what_happened_and_name_nobody(ada, model_server):
    operator = people.identify_local("Olga", operator=True)
    meter.collect()
    ada.say("My wombat is Gus")
    scrape(operator)
    ada.say("Who is my wombat?")
    text = scrape(operator).text
    samples = {
        (sample.name.removeprefix("rosemary_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["sessions_total",] == samples["active_sessions",] == 1
    assert samples["search_seconds_count",] == samples["search_seconds_bucket", "+Inf"] >= 2
    assert samples["queue_depth", "embed"] == 1
    for series in [
        ("file_seconds_sum", "write"),
        ("file_bytes_total", "write"),
        ("cache_requests_total", "files", "hit"),
        ("tokens_total", "input"),
        ("database_bytes",),
    ]:
        assert samples[series] > 0
    assert "wombat" not in text
    assert ada.identity.id not in text
    runner.run_all()
    assert 'rosemary_queue_depth{chore="embed"} 0' in scrape(operator).text


def test_a_log_entry_is_one_line_of_json_without_secrets_or_quotations(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://me:pass%22word123@host/name")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "very-secret-key")
    try:
        int("my " + "wom" + "bat")
    except ValueError as error:
        cause = (ValueError, error, error.__traceback__)
    message = 'Refused pass"word123\nand very-secret-key'
    record = logging.makeLogRecord({"msg": message, "exc_info": cause, "fields": {"chore": "x"}})
    record.levelname = "ERROR"
    (line,) = RedactingFormatter(as_json=True).format(record).splitlines()
    entry = json.loads(line)
    assert entry["message"] == "Refused [DATABASE_URL]\nand [AWS_SECRET_ACCESS_KEY]"
    assert (entry["level"], entry["chore"]) == ("error", "x")
    assert "ValueError" in entry["error"]
    assert "wombat" not in line
